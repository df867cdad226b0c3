"""`data fetch`, against a server on loopback."""

import hashlib
import io
import json
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import snapshot_text

from edgebear.trainer.datasets import fetching, pronostia
from edgebear.trainer.datasets.cwru import CWRU


@pytest.fixture
def host(monkeypatch):
    """Serves `files`, and breaks off in the middle of those that `cut_off` names."""
    state = SimpleNamespace(files={}, cut_off=set(), asked=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            name = self.path.lstrip("/")
            state.asked.append(name)
            if name not in state.files:
                return self.send_error(404)
            content = state.files[name]
            self.send_response(200)
            self.send_header("Content-Length", len(content))
            self.end_headers()
            return self.wfile.write(content[: len(content) // 2] if name in state.cut_off else content)

        def log_message(self, *_):
            pass

    def publish(files):
        state.files |= files
        monkeypatch.setattr(fetching, "SHA256", {name: hashlib.sha256(files[name]).hexdigest() for name in files})

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(fetching, "RETRIES", 0)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        state.url, state.publish = f"http://127.0.0.1:{server.server_port}/", publish
        yield state
        server.shutdown()


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


@pytest.mark.data
def test_what_is_fetched_is_found_without_data(cli, host, data, monkeypatch):
    published = {name: digest for name, digest in fetching.SHA256.items() if name.endswith(".mat")}
    host.publish({name: (data / "cwru" / name).read_bytes() for name in published})
    excerpts = {"98.mat", "99.mat", "100.mat"}
    assert len(published) == 40
    assert all(fetching.SHA256[name] == digest for name, digest in published.items() if name not in excerpts)

    monkeypatch.delenv("EDGEBEAR_DATA")
    assert cli("data", "fetch", "cwru", "--mirror", host.url).out == f"cwru is in {CWRU.cache}\n"
    assert json.loads(cli("evaluate", "mtl-cnn-lite", "--json").out)["scores"]["fault"]["f1"] == 1


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda host: host.cut_off.add("106.mat"), "could not be downloaded"),
        (lambda host: host.files.pop("106.mat"), "HTTP 404"),
        (lambda host: host.files.update({"106.mat": b"<html>Moved</html>"}), "checksum"),
    ],
)
def test_a_failed_fetch_leaves_no_part_and_resumes(cli, host, spoil, cause):
    files = {name: name.encode() * 50_000 for name in ("97.mat", "105.mat", "106.mat")}
    host.publish(files)
    spoil(host)
    complaint = cli("data", "fetch", "cwru", "--mirror", host.url).complaint
    assert "106.mat" in complaint
    assert cause in complaint
    assert [path.name for path in CWRU.cache.iterdir()] == ["105.mat"]
    assert not CWRU.is_in(CWRU.cache)

    host.publish(files)
    host.cut_off.clear()
    host.asked.clear()
    assert cli("data", "fetch", "cwru", "--mirror", host.url).status == 0
    assert host.asked == ["106.mat", "97.mat"]

    (CWRU.cache / "105.mat").write_bytes(b"damaged")
    assert cli("data", "fetch", "cwru", "--mirror", host.url).status == 0
    assert {path.name: path.read_bytes() for path in CWRU.cache.iterdir()} == files


def test_pronostias_nested_archives_are_unpacked_whole_or_not_at_all(cli, host, monkeypatch):
    snapshot = snapshot_text(np.ones(2560))
    sets = {
        "Training_set.zip": zipped({"Learning_set/Bearing1_1/acc_00001.csv": snapshot}),
        "Test_set.zip": zipped({"Test_set/Bearing1_3/acc_00001.csv": snapshot}),
        "Validation_Set.zip": zipped({f"Full_Test_Set/Bearing1_3/acc_0000{n}.csv": snapshot for n in (1, 2)}),
    }
    host.publish({fetching.PRONOSTIA_ARCHIVE: zipped({"10. FEMTO Bearing/FEMTOBearingDataSet.zip": zipped(sets)})})
    folder, extract = pronostia.PRONOSTIA.cache, zipfile.ZipFile.extract

    def fill_the_disk(archive, member, path):
        if "Full_Test_Set" in member.filename:
            raise OSError(28, "No space left on device")
        return extract(archive, member, path)

    with monkeypatch.context() as patch:
        patch.setattr(zipfile.ZipFile, "extract", fill_the_disk)
        assert "No space left" in cli("data", "fetch", "pronostia", "--mirror", host.url).complaint
    assert [path.name for path in folder.parent.iterdir()] == [fetching.PRONOSTIA_ARCHIVE]

    for _ in range(2):
        assert cli("data", "fetch", "pronostia", "--mirror", host.url).status == 0
    assert len(host.asked) == 1
    assert pronostia.read_bearing(folder, "Bearing1_3").shape == (2, 2560)
    assert not list(folder.parent.rglob("*.zip"))


def test_an_unknown_data_set_gets_the_choices(cli):
    assert "cwru, pronostia" in cli("data", "fetch", "ims").complaint
