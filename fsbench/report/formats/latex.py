"""LaTeX to \\input into a paper: the text and the tables, which need the booktabs package."""

import unicodedata
from collections.abc import Sequence
from itertools import pairwise

from fsbench.report.document import (
    Block,
    Bullets,
    Command,
    Entry,
    Heading,
    Paragraph,
    Table,
    one_line,
    shorten,
)

WIDEST = 96  # characters at \scriptsize, on the page of the article class
LONGEST_NAME = 30
TEXT = (Paragraph, Bullets, Command)
GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"


def _greek(letter: str) -> str:
    name = unicodedata.name(letter).split()[-1].replace("LAMDA", "LAMBDA")
    return rf"$\{name.capitalize() if letter.isupper() else name.lower()}$"


ESCAPES = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        # After a line break or an \item, these would be read as its argument.
        **{character: f"{{{character}}}" for character in "[]*"},
        **{letter: _greek(letter) for letter in GREEK},
        **{digit: f"$_{i}$" for i, digit in enumerate("₀₁₂₃₄₅₆₇₈₉")},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "†": r"\dag{}",
        "‡": r"\ddag{}",
        "…": r"\dots{}",
        "–": r"\textendash{}",
        "−": "$-$",
        "²": "$^2$",
        "≥": r"$\geq$",
        "≈": r"$\approx$",
    }
)


def escape(text: str) -> str:
    return one_line(text).translate(ESCAPES).replace("--", "-{}-")


def latex(blocks: Sequence[Block]) -> str:
    preface = r"% Written by fsbench. Needs \usepackage{booktabs}."
    # Tables float away and pictures are left out, so a heading is kept only above text.
    kept = [
        block
        for block, following in pairwise([*blocks, None])
        if block and (not isinstance(block, Heading) or isinstance(following, TEXT))
    ]
    return "\n\n".join(filter(None, [preface, *map(_block, kept)])) + "\n"


def _block(block: Block) -> str:
    match block:
        case Heading(text, level):
            return rf"\{'sub' * (level - 1)}section*{{{escape(text)}}}"
        case Paragraph(text):
            return escape(text)
        case Bullets(items):
            lines = (rf"\item {escape(item)}" for item in items)
            return "\n".join([r"\begin{itemize}", *lines, r"\end{itemize}"])
        case Command(text):
            return rf"\begin{{flushleft}}\ttfamily {escape(text)}\end{{flushleft}}"
        case Table():
            return "\n\n".join(_float(part, block.title) for part in block.narrowed(WIDEST))
    return ""


def _float(part: Table, title: str) -> str:
    """Each part floats alone, under the same number: together they could outgrow a page."""
    caption = rf"\caption{{{escape(title)}{'' if part.title else ' (continued)'}}}"
    return "\n".join(
        [
            r"\begin{table}[!htbp]",
            r"\centering\scriptsize\setlength{\tabcolsep}{2.5pt}",
            caption if part.title else rf"\addtocounter{{table}}{{-1}}{caption}",
            rf"\smallskip{_tabular(part)}\par",
            rf"\smallskip\raggedright {' '.join(map(escape, part.notes))}",
            r"\end{table}",
        ]
    )


def _tabular(table: Table) -> str:
    columns = table.all_columns
    spans, rules, first = [], [], 1
    for name, count in table.groups:
        spans.append(rf"\multicolumn{{{count}}}{{c}}{{{_name(name)}}}")
        if name:
            rules.append(rf"\cmidrule(lr){{{first}-{first + count - 1}}}")
        first += count
    return "\n".join(
        [
            rf"\begin{{tabular}}{{{''.join('l' if c.is_text else 'r' for c in columns)}}}",
            r"\toprule",
            *([_line(spans), "".join(rules)] if spans else []),
            _line([_name(column.heading) for column in columns]),
            r"\midrule",
            *(_line([_entry(entry) for entry in row]) for row in table.rows),
            r"\bottomrule",
            r"\end{tabular}",
        ]
    )


def _name(text: str) -> str:
    return escape(shorten(text, LONGEST_NAME))


def _entry(entry: Entry) -> str:
    text = rf"\textbf{{{_name(entry.text)}}}" if entry.bold else _name(entry.text)
    marks = entry.marks and rf"\textsuperscript{{{escape(entry.marks)}}}"
    if entry.hangs:
        return rf"{text}\rlap{{{marks}}}"
    return text + marks + (entry.aside and f" ({escape(entry.aside)})")


def _line(texts: Sequence[str]) -> str:
    return " & ".join(texts) + r" \\"
