"""Defines what `edgebear service` writes: a plant's settings, its udev rules, and a hardened systemd unit."""

import grp
import os
import pwd
import shlex
import shutil
import sys
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

from edgebear.config import plant_file
from edgebear.config.addresses import Address, Broker
from edgebear.config.plant import Plant, Sensor
from edgebear.config.secrets import SERVICE_NOTIFY, TOKEN
from edgebear.errors import EdgebearError
from edgebear.system import devices
from edgebear.system.stable_names import stable_name

PLANT, SECRETS, RULES, UNIT = "plant.toml", "secrets.env", "70-edgebear.rules", "edgebear.service"
URLS = "notify.env"
DESTINATIONS = {PLANT: "/etc/edgebear", RULES: "/etc/udev/rules.d", UNIT: "/etc/systemd/system"}
STATE, CACHE = "/var/lib/edgebear", "/var/cache/edgebear"
GROUPS = ("video", "render", "audio", "dialout", devices.GROUP)  # the GPU's nodes have the first two
FIRST_UNPRIVILEGED_PORT = 1024

TEMPLATE = """\
[Unit]
Description=edgebear bearing monitor
# CUDA must not start on a Jetson before its power mode is set.
After=network.target nvpmodel.service
StartLimitIntervalSec=0

[Service]
Type=notify
{preparation}ExecStart={python} -m edgebear.cli run --config /etc/edgebear/{plant} --changes
ExecReload=/bin/kill -HUP $MAINPID
User={user}
SupplementaryGroups={groups}
EnvironmentFile=-/etc/edgebear/{secrets}
{urls}Restart=always
RestartSec=5
# The first start builds the engines.
TimeoutStartSec=30min
TimeoutStopSec=10
WatchdogSec=60

StateDirectory=edgebear
CacheDirectory=edgebear
{writable}Environment=EDGEBEAR_CACHE={cache} CUPY_CACHE_DIR={cache}/cupy CUDA_CACHE_PATH={cache}/cuda TMPDIR={cache}

# Left out on purpose: PrivateDevices and ProtectClock hide the GPU and the sensors, ProtectKernelTunables locks
# IIO's settings, MemoryDenyWriteExecute stops CUDA's compiler, and PrivateTmp would hide a FIFO.
ProtectSystem=strict
ProtectHome=read-only
NoNewPrivileges=yes
CapabilityBoundingSet={capabilities}
AmbientCapabilities={capabilities}
ProtectControlGroups=yes
ProtectHostname=yes
ProtectKernelModules=yes
LockPersonality=yes
RestrictNamespaces=yes
RestrictRealtime=yes
RestrictSUIDSGID=yes
RestrictAddressFamilies=AF_UNIX AF_INET AF_INET6 AF_NETLINK
SystemCallArchitectures=native
UMask=0027

[Install]
WantedBy=multi-user.target
"""


def files(plant: Plant, user: str | None) -> dict[str, str]:
    """Returns the text of each file, by its name."""
    plant = plant_file.anchored(plant, Path.cwd())
    if any(sensor.device == "-" for sensor in plant.sensor):
        raise EdgebearError("A service has no standard input. Have the samples written to a FIFO, and name that.")
    if plant.mqtt is not None:
        Broker.parse(plant.mqtt)
    names = {sensor.device: stable_name(sensor.device) for sensor in plant.sensor}
    sensors = [_moved(sensor, names[sensor.device][0]) for sensor in plant.sensor]
    plant = replace(plant, sensor=sensors, state=plant.state or STATE)
    rules = _rules(dict(names.values()))
    # Everyone can read the settings and the unit, so the URLs get a file of their own.
    urls = " ".join(quote(url, safe="%/:=&?~#+!,;@()*[]") for url in plant.notify or ())
    return {
        PLANT: plant_file.to_toml(replace(plant, notify=None)),
        RULES: rules,
        UNIT: _unit(plant, user or _present_user()),
        **({URLS: f'{SERVICE_NOTIFY}="{urls}"\n'} if urls else {}),
    }


def install_commands(plant: Plant, folder: Path) -> list[str]:
    commands = [
        shlex.join(["sudo", "install", "-Dm644", "-t", to, str(folder / name)]) for name, to in DESTINATIONS.items()
    ]
    if plant.notify:
        commands.append(shlex.join(["sudo", "install", "-Dm600", "-t", DESTINATIONS[PLANT], str(folder / URLS)]))
    if not all(each.is_loopback for each in _addresses(plant.http, plant.opcua)):
        secrets, token = f"{DESTINATIONS[PLANT]}/{SECRETS}", "$(openssl rand -hex 16)"
        commands.append(f"sudo sh -c 'umask 077; grep -s {TOKEN} {secrets} || echo {TOKEN}={token} | tee -a {secrets}'")
    return [
        *commands,
        "sudo udevadm control --reload && sudo udevadm trigger",
        "sudo systemctl daemon-reload && sudo systemctl enable edgebear && sudo systemctl restart edgebear",
    ]


def _moved(sensor: Sensor, device: str) -> Sensor:
    """The sensor keeps the name that it had, as its baseline and its history are stored under that."""
    if device == sensor.device:
        return sensor
    return replace(sensor, device=device, name=sensor.name or Path(sensor.device).name)


def _rules(known_rules: dict[str, str | None]) -> str:
    """Takes each device with its rule, or with None where that is still to be found."""
    nodes = [device for device in known_rules if device.startswith("/dev/")]
    unknown = [device for device in nodes if not known_rules[device]]
    absent = [device for device in unknown if not Path(device).exists()]
    if unplugged := next(filter(devices.KERNEL_NAME.match, absent), None):
        raise EdgebearError(f"There is no {unplugged}. Plug it in, so that its rule can be written.")
    if absent and max(len(nodes), len(devices.find_sensors())) > 1:
        found = ", ".join(sensor.node for sensor in devices.find_sensors()) or "none"
        raise EdgebearError(f"There is no {absent[0]}, so name the sensor's own node. Found: {found}.")
    for device in set(unknown) - set(absent):
        devices.refuse_what_is_no_sensor(device)
    rules = filter(None, (known_rules[device] or devices.rule_for(device) for device in nodes))
    return "".join(f"{line}\n" for line in ["# edgebear's sensors", *dict.fromkeys(rules)])


def _unit(plant: Plant, user: str) -> str:
    try:
        pwd.getpwnam(user)
    except KeyError as error:
        raise EdgebearError(f"There is no user {user!r}. Add one, or leave out --user.") from error
    preparation, writable, known_groups = "", "", {group.gr_name for group in grp.getgrall()}
    if modprobe := shutil.which("nvidia-modprobe"):  # it makes a desktop GPU's nodes, which the service itself may not
        preparation = f"ExecStartPre=-+{_quoted(modprobe)} -c 0 -u\n"
    if plant.state and plant.state != STATE:
        preparation += f"ExecStartPre=+/usr/bin/install -d -o {user} {_quoted(plant.state).replace('$', '$$')}\n"
        writable = f"ReadWritePaths={_quoted('-' + plant.state)}\n"
    ports = [each.port for each in _addresses(plant.http, plant.modbus, plant.opcua)]
    return TEMPLATE.format(
        preparation=preparation,
        python=_quoted(sys.executable),
        plant=PLANT,
        secrets=SECRETS,
        urls=f"EnvironmentFile=/etc/edgebear/{URLS}\n" if plant.notify else "",
        user=user,
        groups=" ".join(group for group in GROUPS if group in known_groups),
        writable=writable,
        cache=CACHE,
        capabilities="CAP_NET_BIND_SERVICE" if any(port < FIRST_UNPRIVILEGED_PORT for port in ports) else "",
    )


def _addresses(*settings: str | int | None) -> list[Address]:
    return [Address.parse(str(each)) for each in settings if each is not None]


def _present_user() -> str:
    return os.environ.get("SUDO_USER") or pwd.getpwuid(os.getuid()).pw_name


def _quoted(path: str) -> str:
    """Quotes a path as one word of a unit file."""
    if not path.isprintable():
        raise EdgebearError(f"A unit file cannot name the path {path!r}. Choose another.")
    return '"{}"'.format(path.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%"))
