"""The formats that can be read."""

FORMATS = dict.fromkeys(
    [
        "table",
        "export",
        "textgrid",
        "eaf",
        "rttm",
        "audacity",
        "times",
        "masses",
        "lines",
        "conllu",
        "conllx",
        "malt-tab",
        "bio",
        "brat",
        "doccano",
        "prodigy",
        "label-studio",
        "inception",
        "webanno-tsv",
        "cas",
        "pygamma",
    ]
)
