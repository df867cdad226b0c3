"""One signal in each format, written by that format's own library. Each writer returns the options it needs."""

import gzip
import zipfile

import h5py
import nptdms
import numpy as np
import pyarrow.parquet
import pyuff
import scipy.io
import soundfile
import xlsxwriter


def table_text(samples, rate_hz, heading="time (s),accel (g)", time="{:.8f}", scale=1, start=0, keep=slice(None)):
    rows = [f"{time.format((start + n / rate_hz) * scale)},{value:.6f}" for n, value in enumerate(samples.tolist())]
    return "\n".join([heading] * bool(heading) + np.array(rows)[keep].tolist()) + "\n"


def write_csv(path, samples, rate_hz, unit):
    path.write_text(table_text(samples, rate_hz, f"Time (s),Accel ({unit.replace('2', '^2')})"))
    return []


def write_txt(path, samples, rate_hz, unit):
    np.savetxt(path, samples)
    return ["--rate", rate_hz, "--unit", unit]


def write_wav(path, samples, rate_hz, unit):
    soundfile.write(path, samples, rate_hz, "FLOAT")
    return ["--unit", unit]


def write_npy(path, samples, rate_hz, unit):
    np.save(path, samples)
    return ["--rate", rate_hz, "--unit", unit]


def write_mat(path, samples, rate_hz, unit):
    scipy.io.savemat(path, {"bearing": {"gs": samples[:, None], "Fs": rate_hz, "rate": 25, "unit": unit}})
    return []


def write_mat_7_3(path, samples, rate_hz, unit):
    with h5py.File(path, "w", userblock_size=512) as file:
        file["vibration"], file["t"] = samples[None], np.arange(len(samples))[None] / rate_hz
        file["units"] = np.array([[ord(letter)] for letter in unit], np.uint16)
        file["units"].attrs["MATLAB_class"] = np.bytes_("char")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    return ["--rate", rate_hz]


def write_tdms(path, samples, rate_hz, unit):
    properties = {"wf_increment": 1 / rate_hz, "unit_string": unit}
    with nptdms.TdmsWriter(path) as writer:
        for piece in np.array_split(samples, 7):
            heat = nptdms.ChannelObject("Pump", "Housing", np.full(3, 40.5), {"unit_string": "°C"})
            writer.write_segment([nptdms.ChannelObject("Pump", "DE", piece, properties), heat])
    return []


def write_uff(path, samples, rate_hz, unit, binary=0, quantity=12, function_type=1):
    points = {"rsp_node": 1, "rsp_dir": 3, "ref_node": 0, "ref_dir": 0, "rsp_ent_name": "DE", "ref_ent_name": "NONE"}
    kinds = {"abscissa_spec_data_type": 17, "ordinate_spec_data_type": quantity, "orddenom_spec_data_type": 0}
    values = {"data": samples.astype(float), "x": np.arange(len(samples)) / rate_hz, "abscissa_spacing": 1}
    function = {"type": 58, "binary": binary, "func_type": function_type, "ordinate_axis_units_lab": unit}
    pyuff.UFF(str(path)).write_sets(function | points | kinds | values, "add")
    return []


def write_struct_array(path, samples, rate_hz, unit):
    fields = [("Name", object), ("Data", object), ("Unit", object)]
    times = np.array([("", np.arange(len(samples)) / rate_hz, ""), ("", np.geomspace(1, 99, 50), "")], fields)
    channels = np.array([("speed", samples + 1500, "rpm"), ("DE", samples, unit), ("temp", np.ones(50), "")], fields)
    scipy.io.savemat(path, {"run": {"X": times, "Y": channels}}, do_compression=True)
    return []


def write_parquet(path, samples, rate_hz, unit):
    times = np.datetime64("2027-01-02", "ns") + (np.arange(len(samples)) * 1e9 / rate_hz).astype(int)
    pyarrow.parquet.write_table(pyarrow.table({"at": times, "DE": samples}, metadata={"unit": unit}), path)
    return []


def write_xlsx(path, samples, rate_hz, unit):
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("About").write_row("A1", ["Pump", 7])
        sheet = book.add_worksheet("Data")
        sheet.write_row("B2", ["Sample rate (Hz)", rate_hz])
        sheet.write_column("B4", [f"Accel\n({unit})", *samples.tolist()])
    return []


def write_gzip(path, samples, rate_hz, unit):
    path.write_bytes(gzip.compress(table_text(samples, rate_hz, f"t (s),a ({unit})").encode(), 1))
    return []


def write_zip(path, samples, rate_hz, unit):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("Raw Data.csv", table_text(samples, rate_hz, f"t (s),a ({unit})"))
    return []


WRITERS = {
    "a.csv": write_csv,
    "a.txt": write_txt,
    "a.wav": write_wav,
    "a.npy": write_npy,
    "a.mat": write_mat,
    "b.mat": write_mat_7_3,
    "c.mat": write_struct_array,
    "a.parquet": write_parquet,
    "a.xlsx": write_xlsx,
    "a.gz": write_gzip,
    "a.zip": write_zip,
    "a.tdms": write_tdms,
    "a.uff": write_uff,
    "b.unv": lambda *arguments: write_uff(*arguments, binary=1),
}
