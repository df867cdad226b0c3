"""`edgebear doctor`."""

import typer


def doctor() -> None:
    """Check this installation. Paste the output into any bug report."""
    from edgebear import doctor as examination

    packages = ", ".join(f"{name} {version}" for name, version in examination.package_versions().items())
    for label, text in (examination.describe_system() | {"Packages": packages}).items():
        print(f"{label:10}{text}")
    print("\nSelf-checks")
    failed = False
    for finding in examination.check_backends():
        print(f"  {finding.backend:13}{finding.subject:19}{finding.outcome:13}{finding.detail}", flush=True)
        failed = failed or finding.outcome == "FAILED"
    print("", *examination.advice() or ["Nothing to install."], sep="\n")
    raise typer.Exit(int(failed))
