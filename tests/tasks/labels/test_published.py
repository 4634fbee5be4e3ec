"""Examples from the literature, at the precision in which they were printed."""

import pytest

import agree
from agree.analyses.common.samples import sample_of
from agree.core.settings import Settings
from tests.helpers import from_table, long_frame

KRIPPENDORFF = {"A": "123321412...", "B": "1233224125.3", "C": ".3332342251.", "D": "12332441251."}
GWET = {"A": "123321412...", "B": "1233224125..", "C": ".33323422513", "D": "12332441251."}
PAIR = ("A", "B")


def check(frame, printed, coders=(), label=None, **options):
    results = agree.score(frame, resamples=0, **options)
    for measure, figure in printed.items():
        digits = len(figure.split(".")[1])
        assert f"{results.get(measure, coders=coders, label=label).value:.{digits}f}" == figure, measure


@pytest.mark.parametrize(
    ("scale", "alpha"), [("nominal", "0.743"), ("ordinal", "0.815"), ("interval", "0.849"), ("ratio", "0.797")]
)
def test_krippendorff_2011(scale, alpha):
    check(long_frame(KRIPPENDORFF), {"krippendorff_alpha": alpha}, scale=scale)


def test_gwet_2014_four_raters_with_gaps():
    printed = {"gwet_ac1": "0.77544", "fleiss_kappa": "0.76117", "conger_kappa": "0.76282", "bennett_s": "0.77273"}
    check(long_frame(GWET), printed | {"gwet_ac2": "0.914"}, scale="ordinal")


def test_fleiss_1971_diagnoses():
    patients = (
        "00060 03003 01401 00006 03030 20400 00402 20310 20040 00006 10050 11040 03300 10050 02031 "
        "00501 30012 51000 02040 10203 00006 01050 02013 20040 10041 05010 40002 02040 10500 00006"
    )
    answers = ["".join(x * int(n) for x, n in zip("dpsno", counts, strict=True)) for counts in patients.split()]
    frame = long_frame({coder: [patient[coder] for patient in answers] for coder in range(6)})
    check(frame, {"fleiss_kappa": "0.430"})
    check(frame, {"fleiss_kappa": "0.47"}, label="n")
    check(frame, {"fleiss_kappa": "0.52"}, label="s")


def test_conger_1980():
    frame = long_frame({"A": "aaaaabbbcc", "B": "aaaababccc", "C": "abbcaabbbc", "D": "ccccaabbbc"})
    check(frame, {"fleiss_kappa": "0.247", "conger_kappa": "0.263", "light_kappa": "0.267"})


def test_shrout_and_fleiss_1979():
    judges = {"1": [9, 6, 8, 7, 10, 6], "2": [2, 1, 4, 1, 5, 2], "3": [5, 3, 6, 2, 6, 4], "4": [8, 2, 8, 6, 9, 7]}
    single = {"icc_1_1": "0.17", "icc_a_1": "0.29", "icc_c_1": "0.71"}
    check(long_frame(judges), single | {"icc_1_k": "0.44", "icc_a_k": "0.62", "icc_c_k": "0.91"}, scale="interval")


def test_cohen_1968():
    check(from_table([[88, 14, 18], [10, 40, 10], [2, 6, 12]]), {"agreement": "0.70", "cohen_kappa": "0.492"}, PAIR)


def test_artstein_and_poesio_2008():
    frame = from_table([[46, 0, 0], [6, 32, 6], [0, 0, 10]])
    check(frame, {"scott_pi": "0.7995", "cohen_kappa": "0.8013"}, PAIR)
    check(frame, {"agreement": "0.88", "bennett_s": "0.82"})


def test_weighted_kappas_of_stuarts_1953_vision_table():
    eyes = from_table([[1520, 266, 124, 66], [234, 1512, 432, 78], [117, 362, 1772, 205], [36, 82, 179, 492]])
    printed = {"cohen_kappa": "0.595", "cohen_kappa_linear": "0.652", "cohen_kappa_quadratic": "0.702"}
    check(eyes, printed, PAIR, scale="ordinal")


def test_cicchetti_and_feinstein_1990():
    frame = from_table([[80, 10], [5, 5]])
    check(frame, {"agreement": "0.85", "cohen_kappa": "0.32"}, PAIR)
    check(frame, {"specific_agreement": "0.91"}, label="1")
    check(frame, {"specific_agreement": "0.40"}, label="2")
    # Against a reference, positive agreement is F1, and recall and precision are sensitivity and predictive value.
    check(frame, {"accuracy": "0.85"}, PAIR, reference="A")
    check(frame, {"f1": "0.91", "recall": "0.89", "precision": "0.94"}, PAIR, "1", reference="A")


def test_masi_of_passonneau_2006():
    study = agree.read(long_frame({"A": [["x", "y"], ["x", "w"]], "B": [["x", "y", "z"], []]}), scale="set")
    scheme = sample_of(study, study.questions["label"], ["1"], Settings()).ratings.scheme
    distances = dict(zip(scheme.answers, scheme.distances[scheme.answers.index("x + y")], strict=True))
    assert distances == pytest.approx({"x + y": 0, "x + y + z": 1 - 4 / 9, "w + x": 1 - 1 / 9, "(nothing marked)": 1})
