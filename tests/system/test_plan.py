"""marginctl plan and tune, and the daemon's warning about its deadline."""
import json

FILE = "tests/data/dshape_P1.10.geqdsk"


def test_plan_names_the_matrices_that_analyze_solves(margind):
    plan, = margind.ctl_json("plan", FILE, "--n", "1", "--deadline-ms", "1e6")
    mode = margind.ctl_json("analyze", FILE, "--n", "1")[0]["modes"][0]
    assert plan["fits"] and not plan["coarsened"]
    for key in "blocks", "order", "block_size":
        assert plan["steps"][-1][key] == mode[key]
    assert abs(sum(plan["stages_ms"].values()) - plan["predicted_ms"]) < 1e-6


def test_plan_for_a_described_cluster_that_cannot_make_its_deadline(margind):
    result = margind.ctl("plan", "--n", "9", "--cores", "4", "--nodes", "2", "--deadline-ms", "0.1")
    assert result.returncode == 1 and "2 x 4 cores" in result.stdout and "NOT" in result.stdout


def test_the_daemon_plans_with_the_tuned_model_and_warns(margind):
    margind.state_dir.mkdir()
    tuned, = margind.ctl_json("tune")
    path = margind.state_dir / "host.json"
    assert json.loads(path.read_text()).keys() == tuned.keys()

    path.write_text(json.dumps({**tuned, "corrections_in_memory": [1e9] * 8}))
    margind.start("--n", "1", "--elements", "600", "--order", "1", "--harmonics", "64")
    assert "deadline of 60000 ms cannot be met" in margind.stderr()
    assert margind.stop() == 0
    assert "deadline of" not in margind.start("--n", "1").stderr()


def test_a_damaged_model_is_named(margind):
    margind.state_dir.mkdir()
    (margind.state_dir / "host.json").write_text('{"version": 1, "cores": 2, "nodes": 1}')
    assert "host.json" in margind.refusal() and "gflops_by_block_size" in margind.ctl("plan").stderr
