"""Serves each channel as a block of registers over Modbus TCP."""

import logging
import math
import struct
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from pymodbus.constants import ExcCodes
from pymodbus.server import ModbusTcpServer
from pymodbus.simulator import DataType, SimData, SimDevice

from edgebear.config.addresses import Address
from edgebear.outputs.plc.tags import Tags
from edgebear.outputs.plc.threaded import ThreadedServer
from edgebear.runtime.view import Latest, PlantView

log = logging.getLogger(__name__)

BLOCK = struct.Struct(">6H7f20x40s")
BLOCK_REGISTERS, REGISTERS = BLOCK.size // 2, 65_500
READ_FUNCTIONS = (3, 4)
LARGEST_WORD = 0xFFFF
IDLE_S = 600  # after which a connection is closed, so that those of restarted PLCs do not use the server up


class ModbusServer(ThreadedServer):
    def __init__(self, setting: str, view: PlantView) -> None:
        self._address, self._view = Address.parse(setting), view
        self._channels: dict[int, Latest] = {}
        logging.getLogger("pymodbus").setLevel(logging.CRITICAL)  # it logs every bad frame that a client sends
        self.start(self._address, "--modbus")

    @asynccontextmanager
    async def _serving(self) -> AsyncIterator[None]:
        registers = SimData(0, count=REGISTERS, values=0, datatype=DataType.REGISTERS)
        device = SimDevice(0, registers, action=self._answer)  # 0 answers to every unit
        server = ModbusTcpServer(device, address=(self._address.host, self._address.port))
        server.comm_params.max_silence = IDLE_S  # not as an argument, which 3.16, the last for Python 3.10, lacks
        await server.serve_forever(background=True)
        yield
        await server.shutdown()

    async def _refresh(self) -> None:
        channels = self._view.numbered()
        for number in sorted(channels.keys() - self._channels.keys()):
            log.info("Modbus serves %s from address %d.", _name(channels[number]), number * BLOCK_REGISTERS)
        self._channels = channels

    async def _answer(
        self, function: int, _start: int, address: int, count: int, registers: list[int], _values: object
    ) -> ExcCodes | None:
        if function not in READ_FUNCTIONS:
            return ExcCodes.ILLEGAL_FUNCTION
        for number in range(address // BLOCK_REGISTERS, (address + count - 1) // BLOCK_REGISTERS + 1):
            block = _block(self._view.heartbeat, self._channels.get(number))
            registers[number * BLOCK_REGISTERS : (number + 1) * BLOCK_REGISTERS] = block
        return None


def _block(heartbeat: int, latest: Latest | None) -> tuple[int, ...]:
    if latest:
        tags, age_s = Tags.of(latest), min(round(latest.age_s), LARGEST_WORD)
        words = [tags.status, tags.alarm, tags.needs_acknowledging, tags.finding, age_s]
        floats, name = [math.nan if each is None else each for each in tags.measurements], _name(latest)
    else:
        words, floats, name = [0, 0, 0, 0, LARGEST_WORD], [math.nan] * 7, ""
    content = BLOCK.pack(heartbeat & LARGEST_WORD, *words, *floats, name.encode(errors="replace"))
    return struct.unpack(f">{BLOCK_REGISTERS}H", content)


def _name(latest: Latest) -> str:
    return f"{latest.result.verdict.sensor}/{latest.result.verdict.channel}"
