"""A one-node SLURM on loopback, with its own folder and no cgroups.

    eval "$(python tests/one_node_slurm.py start FOLDER)"
    python tests/one_node_slurm.py stop FOLDER

It needs Debian's slurmctld, slurmd, slurm-client and munge. Like many compute nodes, its jobs have
no network. The node claims more cores than it has, and a GPU that is /dev/null.
"""

import getpass
import os
import shlex
import shutil
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

PROGRAMS = ("munged", "slurmctld", "slurmd", "sbatch", "srun", "unshare")
SETTINGS = """\
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.own-pid
SlurmdPidFile={folder}/slurmd.own-pid
ProctrackType=proctrack/pgid
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
MinJobAge=7200
KillWait=2
ReturnToService=2
GresTypes=gpu
NodeName={host} NodeAddr=127.0.0.1 CPUs=8 RealMemory=64000 Gres=gpu:1
PartitionName=main Nodes=ALL Default=YES MaxTime=INFINITE State=UP
"""
# Snakemake's job step drops SLURM_CONF. It ends its srun command with `sh -s`.
SRUN = """\
#!/bin/bash
export SLURM_CONF={folder}/slurm.conf
if [ "${{*: -2}}" = "sh -s" ]; then
    set -- "${{@:1:$#-2}}" unshare --map-root-user --net sh -s
fi
exec {srun} "$@"
"""


def missing_programs():
    return [name for name in PROGRAMS if not shutil.which(name)]


def start(folder):
    """Start the daemons, and return the variables that SLURM's commands then need."""
    for name in ("state", "spool", "bin"):
        (folder / name).mkdir(parents=True)
    with socket.socket() as first, socket.socket() as second:
        for probe in (first, second):
            probe.bind(("127.0.0.1", 0))
        ports = [probe.getsockname()[1] for probe in (first, second)]
    host = socket.gethostname().partition(".")[0]
    facts = {"folder": folder, "host": host, "ports": ports, "user": getpass.getuser()}
    (folder / "slurm.conf").write_text(SETTINGS.format(**facts))
    (folder / "gres.conf").write_text("Name=gpu File=/dev/null\n")
    (folder / "bin/srun").write_text(SRUN.format(folder=folder, srun=shutil.which("srun")))
    (folder / "bin/srun").chmod(0o755)
    (folder / "munge.key").touch(0o600)
    (folder / "munge.key").write_bytes(os.urandom(128))
    variables = {
        "SLURM_CONF": str(folder / "slurm.conf"),
        "PATH": f"{folder / 'bin'}:{os.environ['PATH']}",
    }
    environment = os.environ | variables
    munge_files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "seed")]
    munge = [*munge_files, f"--pid-file={folder}/munged.own-pid", f"--socket={folder}/munge.socket"]
    for command in (["munged", "-F", "--force", *munge], ["slurmctld", "-D"], ["slurmd", "-D"]):
        with (folder / f"{command[0]}.log").open("w") as log:
            daemon = subprocess.Popen(
                command, stdout=log, stderr=log, env=environment, start_new_session=True
            )
        (folder / f"{command[0]}.pid").write_text(str(daemon.pid))
        time.sleep(1)
    for _ in range(60):
        state = subprocess.run(["sinfo", "-ho", "%t"], env=environment, capture_output=True)
        if state.stdout.strip() == b"idle":
            return variables
        time.sleep(1)
    stop(folder)
    raise RuntimeError(f"The node did not come up. See the logs in {folder}.")


def stop(folder):
    environment = os.environ | {"SLURM_CONF": str(folder / "slurm.conf")}
    with suppress(subprocess.TimeoutExpired):
        subprocess.run(["scancel", "--partition", "main"], env=environment, timeout=10)
        time.sleep(3)
    for name in ("slurmd", "slurmctld", "munged"):
        with suppress(FileNotFoundError, psutil.NoSuchProcess):
            daemon = psutil.Process(int((folder / f"{name}.pid").read_text()))
            (folder / f"{name}.pid").unlink()
            if daemon.name() == name:  # an old id can belong to another program by now
                daemon.terminate()
                daemon.wait(30)


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in ("start", "stop"):
        sys.exit(__doc__)
    if missing := missing_programs():
        sys.exit(f"Install {', '.join(missing)} first.")
    if sys.argv[1] == "stop":
        stop(Path(sys.argv[2]).absolute())
    else:
        for variable, value in start(Path(sys.argv[2]).absolute()).items():
            print(f"export {variable}={shlex.quote(value)}")
