"""The worker with the environment, arguments, mounts and read-only root that the image and the manifests give it.

No container runtime is needed: a mount namespace stands in for one, with this machine's Python as the image's.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from numba.core.caching import _CacheLocator

from benchmarks.kafka_rig import day_of, write_log

ROOT = Path(__file__).parents[3]
DEPLOY = ROOT / "deploy"
IN_A_NAMESPACE = ["unshare", "--map-root-user", "--mount", "sh", "-ec"]


@pytest.fixture(autouse=True)
def _needs_namespaces():
    if subprocess.run(["sh", "-c", shlex.join([*IN_A_NAMESPACE, "true"])], capture_output=True).returncode:
        pytest.skip("this system gives its users no mount namespaces")


def pod():
    [workers] = [
        part
        for part in yaml.safe_load_all((DEPLOY / "kubernetes/workers.yaml").read_text())
        if part["kind"] == "StatefulSet"
    ]
    return workers["spec"]["template"]["spec"]


def compiled_but_for_one_file(folder):
    """The machine code of an earlier start, to save time. The worker must still compile and store that of `wire`."""
    for file in (*ROOT.glob("models/**/*.nbc"), *ROOT.glob("streams/**/*.nbc")):
        if not file.name.startswith("wire."):
            place = folder / "compiled" / _CacheLocator.get_suitable_cache_subpath(str(file.parent))
            place.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, place)
    (folder / "compiled").mkdir(exist_ok=True)
    return folder / "compiled"


def launch(rig, state_size):
    [container], image = pod()["containers"], (DEPLOY / "Dockerfile").read_text().replace("\\\n", "")
    environment = dict(pair.split("=") for pair in re.search(r"^ENV (.*)", image, re.MULTILINE)[1].split())
    environment |= {variable["name"]: variable["value"] for variable in container["env"] if "value" in variable}
    assert container["securityContext"]["readOnlyRootFilesystem"]
    # What this test must differ in: where Python and the code are, and listening on loopback only.
    environment |= {"PATH": os.environ["PATH"], "PYTHONPATH": os.environ.get("PYTHONPATH", "")}
    environment |= {"VOXFIT_HTTP": "127.0.0.1:0", "HOME": "/home/voxfit"}

    root, config, secret = (rig.folder / name for name in ("root", "config", "secret"))
    for folder in (root, config, secret):
        folder.mkdir()
    (secret / "secret").write_text("0123456789abcdef" * 4)
    options = (DEPLOY / "kubernetes/voxfit.toml").read_text().replace("kafka:9092", rig.kafka.address)
    (config / "voxfit.toml").write_text(
        options.replace('"queries"', f'"{rig.topic}"').replace('"voxfit"', f'"{rig.app_id}"')
    )

    def bind(source, target):
        return (
            f"mkdir -p {root}{target}; mount --rbind {source} {root}{target}; mount -o remount,bind,ro {root}{target}"
        )

    script = [f"mount -t tmpfs none {root}"]
    for volume in container["volumeMounts"]:
        path, given = volume["mountPath"], {"config": config, "secret": secret}.get(volume["name"])
        size = state_size if volume["name"] == "state" else "100m"
        script.append(
            bind(given, path) if given else f"mkdir -p {root}{path}; mount -t tmpfs -o size={size} none {root}{path}"
        )
    script.append(f"cp -r {compiled_but_for_one_file(rig.folder)} {root}{environment['NUMBA_CACHE_DIR']}")
    system = [path for path in ("/usr", "/lib", "/lib64") if Path(path).exists()]
    script += [bind(path, path) for path in {*system, sys.prefix, sys.base_prefix, str(ROOT)}]
    script += [f"mkdir {root}{path}; mount --rbind {path} {root}{path}" for path in ("/dev", "/proc")]
    command = ["env", "-i", *(f"{name}={value}" for name, value in environment.items()), sys.executable, "-m", "voxfit"]
    script += [f"mount -o remount,ro {root}", f"exec chroot {root} {shlex.join([*command, *container['args']])}"]
    with (rig.folder / "worker.log").open("w") as log:
        rig.workers["worker"] = subprocess.Popen([*IN_A_NAMESPACE, "\n".join(script)], stdout=log, stderr=log)
    return Path(f"/proc/{rig.workers['worker'].pid}/root/var/lib/voxfit")


def test_it_starts_publishes_a_day_and_names_a_full_disk(rig):
    messages = write_log(rig.folder / "log.jsonl", 3000, 3)
    rig.create_topic(2)
    rig.send(messages[:3000])
    rig.close(first := day_of(messages[0]))
    volume = launch(rig, state_size="200m")
    rig.wait_for_day(first)
    rig.wait(lambda: "voxfit_ready 1" in rig.get("worker", "/metrics"))
    assert rig.get("worker", "/readyz") == "OK\n"
    assert list(volume.glob("compiled/*/wire.*.nbc"))

    with pytest.raises(OSError, match="No space"):
        (volume / "filler").write_bytes(bytes(200 << 20))
    rig.send(messages[3000:])
    rig.close(day_of(messages[-1]))
    assert rig.workers["worker"].wait(120) == 1
    assert rig.log("worker").splitlines()[-1].partition(" ")[2] == (
        f"error: Cannot use the state in /var/lib/voxfit/state/{rig.app_id}: its disk is full. "
        "Free some space and start again; nothing is lost."
    )
