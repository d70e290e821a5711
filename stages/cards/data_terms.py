"""The public data sets that a card can credit, with their terms."""

from dataclasses import dataclass

from stages.cards.text import is_hub_id, one_line


@dataclass(frozen=True)
class PublicData:
    title: str
    authors: str
    hub_id: str | None
    terms: str
    config: str | None = None
    research_only: bool = False


_KNOWN = {
    "multirc": PublicData(
        "MultiRC", "Khashabi et al. 2018", "aps/super_glue", "research use only", "multirc", True
    ),
    "openbookqa": PublicData(
        "OpenBookQA",
        "Mihaylov et al. 2018",
        "allenai/openbookqa",
        "no terms stated; the authors' repository is Apache-2.0",
        "main",
    ),
    "race": PublicData(
        "RACE",
        "Lai et al. 2017",
        "ehovy/race",
        "non-commercial research only, derived data included",
        "all",
        True,
    ),
    "arc": PublicData("ARC", "Clark et al. 2018", "allenai/ai2_arc", "CC BY-SA 4.0"),
    "squad": PublicData("SQuAD 1.1", "Rajpurkar et al. 2016", "rajpurkar/squad", "CC BY-SA 4.0"),
    "squad2": PublicData("SQuAD 2.0", "Rajpurkar et al. 2018", "rajpurkar/squad_v2", "CC BY-SA 4.0"),
    "qasc": PublicData("QASC", "Khot et al. 2020", "allenai/qasc", "CC BY 4.0"),
    "onestopqa": PublicData("OneStopQA", "Berzak et al. 2020", "malmaud/onestop_qa", "CC BY-SA 4.0"),
    "boolq": PublicData("BoolQ", "Clark et al. 2019", "google/boolq", "CC BY-SA 3.0"),
    "fm2": PublicData("FoolMeTwice", "Eisenschlos et al. 2021", None, "Apache-2.0, with Wikipedia's text"),
    "sufficientfacts": PublicData(
        "SufficientFacts", "Atanasova et al. 2022", "copenlu/sufficient_facts", "MIT, with Wikipedia's text"
    ),
}
_ALIASES = {data.hub_id: data for data in _KNOWN.values() if data.config != "multirc"} | {
    f"arc-{part}": _KNOWN["arc"] for part in ("easy", "challenge")
}


def public_data(name: str) -> PublicData | None:
    """The data set behind a name such as `race`, `multirc:train` or `ehovy/race`."""
    key = name.partition(":")[0].lower()
    return _KNOWN.get(key) or _ALIASES.get(key)


def data_title(name: str) -> str:
    return data.title if (data := public_data(name)) else one_line(name)


def hub_dataset(name: str) -> str | None:
    """The Hub id of a data set, or None for a file of the user's."""
    if data := public_data(name):
        return data.hub_id
    # A Hub data set is read as owner/name:split, which tells it from a file in a folder.
    repo, has_split, _ = name.partition(":")
    return repo if has_split and is_hub_id(repo) else None
