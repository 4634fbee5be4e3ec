"""Calls of the public API that both the recorder and the tests make, in the current folder."""

import inspect
from functools import reduce
from pathlib import Path

import agree


def public_object(name):
    """From a name such as `score` or `Campaign.undo`."""
    return reduce(getattr, name.split("."), agree)


def parameters(function):
    """Those that have a name, without `self`."""
    return [
        parameter
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self" and parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
    ]


def accepts(function_name, option, value):
    """Whether a call gets past its options, and as far as finding that its file is missing."""
    Path("settings.toml").touch()
    function = (
        agree.Campaign().import_files if function_name == "Campaign.import_files" else public_object(function_name)
    )
    second = {"evald": ["absent.csv"], "report": ["report.pdf"]}.get(function_name, [])
    needed = {"rounds": ("1", "2")} if function_name == "compare" else {}
    try:
        function("absent.csv", *second, **needed, **{option: value})
    except (agree.AgreeError, TypeError) as error:
        return "absent.csv" in str(error)
    return False


def returned_objects():
    """What each call that has attributes returns, by the name of the call."""
    Path("answers.csv").write_text("item,coder,label\n1,a,x\n1,b,x\n2,a,y\n2,b,x\n")
    Path("v1.md").write_text("# Guide\n\nChoose x.\n")
    Path("v2.md").write_text("# Guide\n\nChoose y.\n")
    campaign = agree.Campaign("campaign")
    results = agree.score(agree.read("answers.csv"))
    campaign.init()
    campaign.add_guideline("v1", "v1.md")
    return {
        "score": results,
        "Results.get": results.get("krippendorff_alpha"),
        "Campaign.import_files": campaign.import_files("answers.csv"),
        "Campaign.add_guideline": campaign.add_guideline("v2", "v2.md"),
        "Campaign.guideline_diff": campaign.guideline_diff("v1", "v2"),
        "Campaign.status": campaign.status(),
        "Campaign.export": campaign.export("export.csv"),
        "Campaign.undo": campaign.undo(),
    }
