"""Which jobs share a process, and what planning costs."""

import json
import tracemalloc
from collections import Counter

from examples import planned, study
from workspaces import ROOT

from dualicl.plan.batches import batches, runs_alone
from dualicl.plan.job import with_inputs
from dualicl.plan.pipeline import plan
from dualicl.plan.study import read_study

EXACT = {"predictors": {"bayes": "bayes"}, "bounds": []}


def batched(pipeline, cores):
    needs = {name: section.jobs().keys() for name, section in pipeline.sections.items()}
    return needs, batches(list(pipeline.jobs.values()), needs, cores)


def test_a_sweep_takes_a_process_for_each_stage_and_core(tmp_path):
    pipeline = planned(
        tmp_path,
        study(EXACT | {"prompts": "prior", "sweep": {"world.sigma_x": list(range(1, 101))}}),
    )
    stages = Counter(batch[0].stage for batch in batched(pipeline, 2)[1])
    assert stages == {"data": 2, "evaluate": 2, "table": 1, "figure": 1, "report": 1}


def test_a_failed_training_takes_no_other_experiment_with_it():
    pipeline = plan(read_study(ROOT / "config.yaml"))
    needs, found = batched(pipeline, 4)
    alone = [job for job in pipeline.jobs.values() if runs_alone(job)]
    every = [job.key for batch in [*found, alone] for job in batch]
    assert sorted(every) == sorted(pipeline.jobs) and len(found) < len(every) / 4
    assert all(len({job.stage for job in batch}) == 1 for batch in found)
    for failed in alone:
        dropped, before = {failed.key}, None
        while dropped != before:
            before = set(dropped)
            for batch in [*found, *([job] for job in alone)]:
                if any(needed.key in before for job in batch for needed in job.inputs.values()):
                    dropped |= {job.key for job in batch}
        rightly = {k for k, job in pipeline.jobs.items() if failed.key in with_inputs([job])}
        hit = [{name for name in needs if needs[name] & keys} for keys in (dropped, rightly)]
        assert hit[0] == hit[1]


def test_planning_a_large_pool_does_not_list_its_centres(tmp_path):
    world = {"kind": "linear_mixture", "pool": {"size": 4096, "d": 128}, "delta": 0}
    sweep = {"world.sigma_y": list(range(1, 31))}
    prompts = {"kind": "prior", "k": [0, 4], "count": 10}
    tracemalloc.start()
    pipeline = planned(
        tmp_path, study(EXACT | {"world": world, "prompts": prompts, "sweep": sweep})
    )
    size = sum(len(json.dumps(job.description())) for job in pipeline.jobs.values())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert size < 2e6 and peak < 200e6
