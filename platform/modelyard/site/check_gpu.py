"""`modelyard check-gpu`: each GPU as a workload would get it. It needs no site."""

import json
import os
import threading
from dataclasses import asdict
from pathlib import Path
from typing import Any

from modelyard.client.cli.output import plain, progress
from modelyard.cluster.agent import gpus, nvml, variables
from modelyard.cluster.agent.isolation import Isolation, scratch_workspace
from modelyard.lifeline import describe_exit
from modelyard.sandbox import untrusted
from modelyard.site import environment

_LONGEST_REPORT = 2**20


def run(*, as_json: bool) -> bool:
    report = check()
    if as_json:
        print(json.dumps(report))
        return bool(report["passed"])
    for gpu in report["gpus"]:
        verdict = "passed" if gpu["passed"] else "FAILED"
        print(plain(f"GPU {gpu['index']} {verdict}. {gpu['reason']}"))
        if "uuid" in gpu:
            use, warmth = gpu["utilisation"], gpu["temperature"]
            facts = [gpu["model"], f"{gpu['memory_mb']:,} MB", "use unknown" if use is None else f"{use:.0%} busy"]
            facts += ["temperature unknown" if warmth is None else f"{warmth} °C", gpu["uuid"]]
            print(plain(f"  NVML     {', '.join(facts)}\n  Devices  {' '.join(gpu['device_files'])}"))
    if report["problem"]:
        print(plain(report["problem"]))
    return bool(report["passed"])


def check() -> dict[str, Any]:
    if not gpus.has_driver():
        return _nothing_checked("NVIDIA's driver is not loaded on this machine.")
    try:
        cards = nvml.cards()
    except nvml.NvmlError as error:
        return _nothing_checked(str(error))
    if not cards:
        return _nothing_checked("NVML lists no GPU.")
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) == "":
        return _nothing_checked("CUDA_VISIBLE_DEVICES is empty, which hides them all.")
    isolation = Isolation.establish([environment.data_dir()], environment.folders("MODELYARD_SANDBOX_PATHS"))
    if isolation.problem:
        return _nothing_checked(isolation.problem)
    # Some of the control devices appear only once CUDA has been started, which a sandbox has no right to cause.
    progress("Checking outside a sandbox, as a node does when it starts.")
    survey = gpus.survey(sandboxed=True)
    verdicts: list[dict[str, Any]] = []
    for index, card in enumerate(cards):
        if visible is not None and card not in [gpus.card_of(each.strip(), cards) for each in visible.split(",")]:
            continue
        if card is None:
            verdicts.append({"index": index, "passed": False, "reason": "NVML cannot reach it."})
        else:
            progress(f"Checking GPU {index} in a sandbox.")
            verdicts.append({"index": index, **_check_in_sandbox(card, isolation)})
    passed = bool(verdicts) and all(verdict["passed"] for verdict in verdicts) and not survey.complaints
    return {"passed": passed, "problem": " ".join(survey.complaints), "gpus": verdicts}


def _nothing_checked(problem: str) -> dict[str, Any]:
    return {"passed": False, "problem": f"No GPU was checked. {problem}", "gpus": []}


def _check_in_sandbox(card: nvml.Card, isolation: Isolation) -> dict[str, Any]:
    devices = gpus.device_files([gpus.Offer(card.uuid, card.model, card)])
    facts = asdict(card) | asdict(nvml.read(card)) | {"device_files": list(map(str, devices))}
    passed, reason = _self_check(card, devices, isolation)
    return facts | {"passed": passed, "reason": reason}


def _self_check(card: nvml.Card, devices: tuple[Path, ...], isolation: Isolation) -> tuple[bool, str]:
    given = variables.gpu_variables([card.uuid])
    with (
        scratch_workspace() as workspace,
        isolation.start(workspace, gpus.__name__, given, devices=devices) as process,
    ):
        (timer := threading.Timer(gpus.PATIENCE, process.kill)).start()
        try:
            said = process.output.read().decode(errors="replace").strip().rpartition("\n")[2]
        finally:
            timer.cancel()
        if status := process.end().status:
            return False, f"The self-check {describe_exit(status)}. {said}".strip()
        survey = gpus.read_report(untrusted.read_text(workspace.folder / gpus.REPORT, _LONGEST_REPORT), card.uuid)
    if not survey.checks:
        return False, f"keel finds no GPU in the sandbox. {survey.problem}".strip()
    return survey.checks[0].passed, survey.checks[0].reason
