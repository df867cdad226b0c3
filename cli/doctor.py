"""Defines the command `edgebear doctor`."""

import typer


def doctor() -> None:
    """Check this installation. Paste the output into any bug report."""
    from edgebear.inference.survey import check_backends
    from edgebear.system import devices
    from edgebear.system import doctor as examination

    packages = ", ".join(f"{name} {version}" for name, version in examination.package_versions().items())
    for label, text in (examination.describe_system() | {"Packages": packages}).items():
        print(f"{label:10}{text}")
    sensors = [f"  {each.node:20}{each.description}\n  {'':20}{each.rule()}" for each in devices.find_sensors()]
    print("\nSensors, each with its udev rule", *sensors or ["  none found"], sep="\n")
    print("\nSelf-checks")
    failed = False
    for finding in check_backends():
        print(f"  {finding.backend:13}{finding.subject:19}{finding.outcome:13}{finding.detail}", flush=True)
        failed = failed or finding.outcome == "FAILED"
    print("", *examination.advice() or ["Nothing to install."], sep="\n")
    raise typer.Exit(int(failed))
