"""Stanford CoreNLP, from raw text with speakers given, on whole dialogs. Maven fetches it once (about 500 MB)."""

import json
import re
import shutil
import subprocess
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile

from benchmarks.calls import Call, count_clauses
from benchmarks.measuring import clock, cpu_seconds, memory
from benchmarks.peers import Span, Trial, UnavailableError

_HERE = Path(__file__).parent
_JVM = ["java", "-Xms3g", "-Xmx6g", "-XX:+UseSerialGC"]  # room enough that collecting garbage does not slow it


def run_corenlp(algorithm: str, calls: list[Call], warm_up: list[Call]) -> Trial:
    """`warm_up` waits out the loading of the models, and gives the JVM time to compile the busiest code."""
    command = [*_JVM, "-cp", _find_jars(), str(_HERE / "CoreNlp.java"), algorithm]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as java:
        resolve = partial(_resolve, java)
        for call in warm_up:
            resolve(call)
        start = _clock_without_compiling(java.pid)
        chains = [resolve(call) for call in calls]
        seconds = _clock_without_compiling(java.pid) - start
        return Trial(count_clauses(calls), seconds, memory(java.pid, peak=True), chains=chains)


def _clock_without_compiling(pid: int) -> float:
    """The JIT compiler takes much of one core for minutes, which a server that stays up would pay only once."""
    threads = Path(f"/proc/{pid}/task").iterdir()
    return clock(pid) - sum(cpu_seconds(thread) for thread in threads if "Compiler" in (thread / "comm").read_text())


def _resolve(java: "subprocess.Popen[str]", call: Call) -> list[list[Span]]:
    assert java.stdin and java.stdout
    lines = ("\t".join(re.sub(r"\s", " ", field) for field in clause) for clause in call)
    print(*lines, "", sep="\n", file=java.stdin, flush=True)
    if not (answer := java.stdout.readline()):
        raise UnavailableError("Java stopped, with the error above")
    return [[(clause, start, end) for clause, start, end in chain] for chain in json.loads(answer)]


def _find_jars() -> str:
    if not (shutil.which("mvn") and shutil.which("javac")):
        raise UnavailableError("it needs Maven and a JDK, 17 or later")
    with NamedTemporaryFile("r") as jars:
        command = ["mvn", "-B", "-q", "dependency:build-classpath", f"-Dmdep.outputFile={jars.name}"]
        if subprocess.run(command, cwd=_HERE, capture_output=True).returncode:
            raise UnavailableError(f"Maven could not fetch it or its models; try `mvn dependency:resolve` in {_HERE}")
        return jars.read()
