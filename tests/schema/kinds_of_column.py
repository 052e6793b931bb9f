"""A column of every kind, as text in a file would be, for the tests of the laws of reading."""

import datetime as dt

import numpy as np
import pandas as pd
from hypothesis import strategies as st

OPTIONS = ["bus", "bike", "walk", "car", "train", "ferry"]
CHINESE = ["质量很差不推荐", "物流太慢了很失望"], ["质量很好非常满意", "价格便宜值得购买"]
HINDI = ["सेवा बहुत खराब थी", "मुझे पैसे वापस चाहिए"], ["सेवा बहुत अच्छी थी", "मैं फिर से आऊँगा"]
ENGLISH = (
    ["my card was lost", "nobody ever answers me"],
    ["the staff were kind", "it came on time today"],
)


def one_of(*answers):
    return lambda z, rng: answers[int(z * len(answers))]


def day(form, start="2019-01-01", span=1500):
    first = dt.datetime.fromisoformat(start)
    return lambda z, rng: f"{first + dt.timedelta(minutes=int(z * span * 1440)):{form}}"


def german(text):
    return text.translate(str.maketrans(".,", ",."))


def ticks(separator, options=OPTIONS):
    def cell(z, rng):
        ticked = [z > 0.5, *(rng.random(len(options) - 1) < 0.4)]
        return separator.join(np.compress(ticked, options))

    return cell


def ranking(z, rng):
    others = list(rng.permutation(["Speed", "Quality", "Range", "Staff", "Parking"]))
    others.insert(int(6 * z), "Price")
    return ";".join(others)


def route(z, rng):
    ends = ["JFK", rng.choice(["LAX", "SFO", "ORD", "BOS"])]
    return ",".join(ends if z > 0.5 else ends[::-1])


def sentence(phrases, letters, space=" "):
    def cell(z, rng):
        more = "".join(rng.choice(list(letters), 4))
        return rng.choice(phrases[int(z > 0.5)]) + space + more

    return cell


# Each kind's name, what it is read as, and its cell for a row of the score z in [0, 1).
KINDS = {
    "three decimals": ("quantity", lambda z, rng: f"{400 * z:.3f}".rstrip("0").rstrip(".")),
    "always three decimals": ("quantity", lambda z, rng: f"{1 + 8 * z:.3f}"),
    "decimal commas": ("quantity", lambda z, rng: german(f"{4000 * z:,.2f} €")),
    "thousands": ("quantity", lambda z, rng: f"{int(50_000 * z):,}"),
    "dollars": ("quantity", lambda z, rng: f"${9000 * z:,.0f}"),
    "seven digits": ("quantity", lambda z, rng: str(int(1e6 + 8e6 * z))),
    "percent": ("quantity", lambda z, rng: f"{0.1 + 50 * z**2:.1f}%"),
    "centimetres": ("quantity", lambda z, rng: f"{int(150 + 50 * z)} cm"),
    "rating": ("quantity", one_of("1", "2", "3", "4", "5", "6")),
    "month first": ("date", day("%m/%d/%Y")),
    "day first": ("date", day("%d/%m/%Y %H:%M")),
    "dotted date": ("date", day("%d.%m.%Y")),
    "short year": ("date", day("%d/%m/%y", "1935-01-01", 25_000)),
    "named month": ("date", day("%b %d, %Y")),
    "offset": ("date", day("%Y-%m-%dT%H:%M:%S+01:00")),
    "google forms": ("date", day("%Y/%m/%d %I:%M:%S %p EST")),
    "clock": ("time", day("%H:%M", span=1)),
    "am and pm": ("time", one_of("9am", "10am", "11am", "12pm", "1pm", "2pm")),
    "duration": ("duration", lambda z, rng: f"{int(300 * z) // 60}h {int(300 * z) % 60}m"),
    "frequency": ("ordered", one_of("never", "rarely", "often", "always")),
    "age group": ("ordered", one_of("Under 18", "18-24", "25-64", "65+")),
    "two units": ("category", one_of("Under $500K", "$500K-$1M", "$1M-$5M", "$5M+")),
    "commas": ("options", ticks(", ")),
    "spaces": ("options", ticks(" ")),
    "numbered ticks": ("options", ticks(",", list("123456"))),
    "ranking": ("options", ranking),
    "route": ("options", route),
    "english": ("text", sentence(ENGLISH, "abcdefghijklmnop")),
    "hindi": ("text", sentence(HINDI, "कखगघचछजझटठडढ")),
    "chinese": ("text", sentence(CHINESE, "东南西北春夏秋冬山水花草", "")),
    "y or blank": ("category", one_of("", "Y")),
    "sections": ("category", one_of("3.1", "3.9", "3.10", "4.2")),
    "postcodes": ("category", one_of("01234", "04109", "10115", "20095")),
    "towns": ("category", one_of("Zürich", "NA", "Saint Gall", "Salem, MA")),
}
SOME_KINDS = st.lists(st.sampled_from(list(KINDS)), min_size=1, max_size=4, unique=True)


def make_table(kinds, n_rows=240, seed=0, blanks=0.03):
    """A table of text with a column of each of the `kinds`, and labels that they all predict."""
    rng = np.random.default_rng(seed)
    scores = rng.random((len(kinds), n_rows))
    cells = {
        kind: [None if rng.random() < blanks else KINDS[kind][1](z, rng) or None for z in own]
        for kind, own in zip(kinds, scores, strict=True)
    }
    return pd.DataFrame(cells, dtype="string"), np.where(scores.mean(axis=0) > 0.5, "yes", "no")
