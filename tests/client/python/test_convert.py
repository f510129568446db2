"""margind-convert, on a small machine written here, and on EFIT's own files in ../shared."""
import json
import math
import sys
from pathlib import Path

import omas
import pytest

import margind
from margind.efit import convert

MHDIN = """ *** a note, with a & and a ' in it
 &MACHINEIN nsilop=3 device='TEST' /
 &IN3
 RF = 1.0 2.0 2.0  ZF = 0.0 1.0 -1.0  WF = 3*0.2  HF = 3*0.1  ! the last two are in series
 AF = 0 45 0  AF2 = 0 0 135  FCID = 1 2 2  FCTURN = 1 1 -1  TURNFC = 10 20
 RE = 0.5 ZE = 0 WE = 0.1 HE = 1 ECID = 1.0 ECTURN = 7
 RVS = 1.2 ZVS = 0.9 WVS = 0.1 HVS = 0.02 RSISVS = 0.003 VSNAME = 'TOP  '
 RSI = 1.1 1.5 1.9 0  ZSI = 0 0.8 0 0  LPNAME = 'A' 'B'
 XMP2 = 2*1.1  YMP2 = 0.1 -0.1  AMP2 = 90 -30  SMP2 = 0.05 -0.2
 /
"""
LIMITER = " 200 3\n1.2 -0.5\n1.8 0\n1.2 0.5\n 0 4\n1.2 -0.5\n1.8 -0.5\n1.8 0.5\n1.2 0.5\n"
KFILE = """ &INS TGAMMA = 0.1 0.2 SGAMMA = 2*0.01 FWTGAM = 1 0 RRRGAM = 1.6 1.7
  AA1GAM = 2*-0.5 AA2GAM = 2*1.0 AA3GAM = 2*0.25 /
 $IN1 ISHOT = 150 ITIME = 2100 ITIMEU = 500 PLASMA = 1.0D6 FWTCUR = 1 BTOR = -2 RCENTR = 1.5
  SERROR = 0.02 VBIT = 10 BRSP = 1000 -4000 5*0 FWTFC = 1 2
  COILS = 0 0.1 -0.2 SIREF = 0.5 FWTSI = 1 1 0 PSIBIT(1) = 0.002
  EXPMP2 = 0.3 0.001 FWTMP2 = 1 1 BITMPI = 2*1e-4 ECURRT = 300 IVESEL = 2 VLOOP = 1.5
  KPRFIT = 1 NPRESS = 2 RPRESS = -0.5 1.7 ZPRESS = 0 0.1 PRESSR = 2e4 1e4 SIGPRE = -0.1 1500
  FWTQA = 1
 $END
 MAG
"""


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Writes the small machine's files, with any changes, and gives the status and complaints."""
    def call(*words, **changed):
        for name, text in ({"mhdin": MHDIN, "lim": LIMITER, "k": KFILE} | changed).items():
            Path(f"{name}.dat").write_text(text, newline="")
        arguments = map(str, words or ["k.dat", "mhdin.dat"])
        monkeypatch.setattr(sys, "argv", ["margind-convert", *arguments])
        return convert.main(), capsys.readouterr().err

    monkeypatch.chdir(tmp_path)
    return call


def written():
    return (json.loads(Path("machine.json").read_text()),
            [json.loads(line) for line in Path("measurements.jsonl").read_text().splitlines()])


def test_the_machine(run):
    assert run() == (0, "margind-convert: not used: the assumed q on the axis (FWTQA)\n")
    machine, _ = written()
    _, pair, ohmic = machine["pf_active"]["coil"]
    assert [each["turns_with_sign"] for each in pair["element"] + ohmic["element"]] == [20, -20, 7]
    tilted, leaning = (each["geometry"]["outline"] for each in pair["element"])
    assert tilted["z"] == pytest.approx([0.85, 1.05, 1.15, 0.95])
    assert leaning["r"] == pytest.approx([1.95, 2.15, 2.05, 1.85])
    assert [(each["name"], each["resistance"]) for each in machine["pf_passive"]["loop"]] == \
        [("TOP", 0.003)]
    assert [loop["name"] for loop in machine["magnetics"]["flux_loop"]] == ["A", "B", "LOOP03"]
    upward, across = machine["magnetics"]["b_field_pol_probe"]
    assert -math.sin(upward["poloidal_angle"]) == pytest.approx(1)
    assert (across["length"], across["length_is_across_axis"]) == (0.2, True)
    assert len(machine["wall"]["description_2d"][0]["limiter"]["unit"][0]["outline"]["r"]) == 4


def test_the_slice(run):
    run()
    made, = written()[1]
    turn = 2 * math.pi
    expected = {
        "pulse": 150, "time": 2.1005, "ip": 1e6, "ip_sigma": 2e4, "b_field_tor_vacuum_r": -3,
        "pf_active_current": [100, -200, 300], "pf_active_current_sigma": [2, 2, 0],
        "pf_passive_current": [500], "b_field_pol_probe_sigma": [0.006, 0.001],
        "flux_loop": [0.5 * turn, 0.6 * turn, 0.3 * turn],
        "flux_loop_sigma": [0.02 * turn, 0.003 * turn, None],
        "flux_loop_reference_sigma": 0.02 * turn,
    }
    for key, value in expected.items():
        assert made[key] == pytest.approx(value), key
    assert made["pressure_points"] == [
        {"psi_n": 0.5, "pressure": 2e4, "pressure_sigma": 2000},
        {"r": 1.7, "z": 0.1, "pressure": 1e4, "pressure_sigma": 1500}]
    assert made["mse"] == [
        {"r": 1.6, "z": 0, "pitch": -0.2, "b_r_share": 0.25, "pitch_sigma": 0.02}]


def test_files_as_windows_saves_them_give_the_same(run):
    run()
    clean = written()
    texts = {"mhdin": MHDIN, "lim": LIMITER, "k": KFILE}
    assert run(**{name: "\ufeff" + text.lower().replace("\n", "\r\n")
                  for name, text in texts.items()})[0] == 0
    assert json.dumps(written()).lower() == json.dumps(clean).lower()


@pytest.mark.parametrize("changed, words", [
    ({"k": KFILE.replace("BTOR = -2", "")}, "k.dat: &IN1: BTOR is missing"),
    ({"k": KFILE.replace("0.3 0.001", "0.3")}, "EXPMP2(2) is missing"),
    ({"k": KFILE.replace("0.3 0.001", "0.3 none")}, "EXPMP2(2) is 'none'"),
    ({"k": KFILE.replace("0.001 FWTMP2 = 1", "1 1 FWTMP2 = 1 1")}, "is it this shot's?"),
    ({"k": KFILE[:KFILE.index("KPRFIT")]}, "k.dat: &IN1: cannot be read"),
    ({"k": KFILE.replace("5*0", "999999999*0")}, "over 1,000,000 values"),
    ({"k": KFILE.replace("PSIBIT(1)", "PSIBIT(999999999)")}, "over 1,000,000 values"),
    ({"k": "text"}, "neither"),
    ({"mhdin": MHDIN.replace("0.0 1.0 -1.0", "0.0")}, "mhdin.dat: &IN3: ZF(2) is missing"),
    ({"mhdin": MHDIN.replace("FCID = 1 2", "FCID = 0 2")}, "FCID should number"),
    ({"mhdin": MHDIN.replace("RSI = 1.1", "RSI = -1.1")}, "flux_loop[0]"),
    ({"mhdin": MHDIN.replace("RE = 0.5", "IECOIL = 1") + "0.5 0 0.1 1 1"}, "RE is missing"),
    ({"lim": LIMITER[:-9]}, "lim.dat: near line"),
])
def test_a_bad_file_is_named_and_nothing_is_written(run, changed, words):
    status, complaint = run(**changed)
    assert status == 2 and words in complaint and not Path("machine.json").exists()


def test_only_its_own_files_are_replaced(run):
    Path("measurements.jsonl").write_text("mine")
    assert run()[0] == 2 and not Path("machine.json").exists()
    assert Path("measurements.jsonl").read_text() == "mine"
    assert run("mhdin.dat", "--force", "k.dat")[0] == run()[0] == 0


def test_the_machines_that_come_with_omas_are_converted(run):
    folder = Path(omas.__file__).parent / "machine_mappings" / "support_files"
    for name in ("cmod", "east", "kstar/000003", "mast/40000", "d3d/197555"):
        assert run(folder / name / "mhdin.dat", "lim.dat") == (0, "")
        ours = json.loads(Path("machine.json").read_text())["magnetics"]["b_field_pol_probe"]
        theirs = json.loads((folder / name / "mhdin_ods.json").read_text())["magnetics"]
        for probe, twin in zip(ours, theirs["b_field_pol_probe"], strict=True):
            assert probe["position"]["r"] == pytest.approx(twin["position"]["r"])
            assert math.cos(probe["poloidal_angle"] - twin["poloidal_angle"]) == pytest.approx(1)


@pytest.mark.parametrize("machine, kfile, measurements", [
    ("diii-d", "efit01/k186610.02400", "diii-d/measurements.jsonl"),
    ("diii-d", "efit02/k186610.02700", "more-real/diii-d-186610-mse/measurements-kinetic.jsonl"),
    ("nstx-u", "k204202.00409", "nstx-u/measurements.jsonl"),
])
def test_real_k_files_fit_as_their_converted_twins_do(run, shared, machine, kfile, measurements):
    folder = shared / "magnetics"
    raw = folder / "more-real" / "efit-raw" / machine
    assert run(raw / "mhdin.dat", raw / kfile)[0] == 0
    ours, = margind.reconstruct("machine.json", "measurements.jsonl", n=1, checks="none")
    twin = next(each for each in map(json.loads, (folder / measurements).read_text().splitlines())
                if each["time"] == ours.time_s)
    theirs, = margind.reconstruct(folder / machine / "machine.json", twin, n=1, checks="none")
    assert ours.margin == pytest.approx(theirs.margin, abs=0.005)
    for key in ("q0", "q95", "li", "beta_p", "ip_a"):
        assert ours.equilibrium[key] == pytest.approx(theirs.equilibrium[key], rel=0.005)
