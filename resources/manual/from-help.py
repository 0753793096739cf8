#!/usr/bin/env python3
"""Writes a man page and shell completion from --help: from-help.py PROGRAM VERSION MAN BASH ZSH."""

import os
import re
import shlex
import subprocess
import sys
import textwrap
from dataclasses import dataclass, field
from pathlib import Path

OPTION = re.compile(r"  (?:(-\w), )?(--[\w-]+)(?:=(\S+))?  +(.*)")
TERM = re.compile(r"  ([a-z-]+)  +(.*)")
CHOICES = re.compile(r"[a-z-]+(, [a-z-]+)* or [a-z-]+")
PURPOSES = {"tidemark": "view memory traces", "tidemark-cli": "record and report memory traces"}
MAN_ENDING = r""".SH ENVIRONMENT
.TP
.B _NT_SYMBOL_PATH
Where to look for symbols, as for \-\-symbols.
.SH "EXIT STATUS"
0 on success, 1 on a failure, whose cause is on standard error.
tidemark\-cli gives 2 for a wrong call, and its record command passes on the recorded command's status.
.SH "SEE ALSO"
"""


@dataclass
class Option:
    names: list[str]
    value: str  # its placeholder; empty for a flag
    text: str


@dataclass
class Help:
    usage: str
    summary: str
    options: list[Option] = field(default_factory=list)
    commands: dict[str, str] = field(default_factory=dict)
    columns: dict[str, str] = field(default_factory=dict)
    others: list[str] = field(default_factory=list)  # paragraphs, as they are

    def choices(self, option: Option) -> list[str]:
        listed = option.text.replace(" (the default)", "")
        if option.value in ("COLUMN", "COLUMN,…"):
            return list(self.columns)
        return re.split(", | or ", listed) if CHOICES.fullmatch(listed) else []

    def runs_a_command(self) -> bool:
        return "-- COMMAND" in self.usage


def read_help(*command: str) -> Help:
    environment = {**os.environ, "LC_ALL": "C.UTF-8", "LANGUAGE": ""}
    text = subprocess.check_output([*command, "--help"], env=environment, encoding="utf-8")
    usage, summary, *paragraphs = text.strip().split("\n\n")
    page = Help(" | ".join(line.strip() for line in usage.splitlines()[1:]), summary)
    for paragraph in paragraphs:
        title, *lines = paragraph.splitlines()
        terms = {found[1]: found[2] for found in map(TERM.fullmatch, lines) if found}
        if title.lower().endswith("options:"):
            for short, long, value, about in (found.groups("") for found in map(OPTION.fullmatch, lines) if found):
                page.options.append(Option([short, long] if short else [long], value, about))
        elif title == "Commands:":
            page.commands = terms
        elif title == "Columns:":
            page.columns = terms
        else:
            page.others.append(paragraph)
    return page


def roff(text: str) -> str:
    for plain, escaped in (("\\", r"\e"), ("-", r"\-"), ("'", r"\(aq"), ("…", "...")):
        text = text.replace(plain, escaped)
    text = re.sub(r"[^\x00-\x7f]", lambda found: rf"\[u{ord(found[0]):04X}]", text)
    return re.sub(r"(?m)^\.", r"\\&.", text)


def man_list(items: dict[str, str]) -> str:
    return "".join(f".TP\n\\fB{roff(term)}\\fR\n{roff(text)}\n" for term, text in items.items())


def man_body(page: Help) -> str:
    text = roff(page.summary) + "\n" + man_list(page.commands)
    text += man_list({", ".join(o.names) + (o.value and f"={o.value}"): o.text for o in page.options})
    for paragraph in page.others:
        text += f".PP\n.nf\n{roff(paragraph)}\n.fi\n" if "\n" in paragraph else f".PP\n{roff(paragraph)}\n"
    return text


def man_page(name: str, version: str, top: Help, commands: dict[str, Help]) -> str:
    text = f'.TH {name.upper()} 1 "" "Tidemark {version}"\n.SH NAME\n{roff(name)} \\- {PURPOSES[name]}\n'
    text += f".SH SYNOPSIS\n{roff(top.usage)}\n.SH DESCRIPTION\n{man_body(top)}"
    for command, page in commands.items():
        text += f".SH {command.upper()}\n\\fB{roff(page.usage)}\\fR\n.PP\n{man_body(page)}"
    if top.columns:
        text += ".SH COLUMNS\n" + man_list(top.columns)
    return text + MAN_ENDING + "".join(f".BR {roff(other)} (1)\n" for other in PURPOSES if other != name)


def bash_case(page: Help) -> str:
    names = " ".join(name for option in page.options for name in option.names)
    text = f"options='{names}'\ncase $previous in\n"
    for option in page.options:
        if option.value:
            text += f"{'|'.join(option.names)}) takes_value=1 words='{' '.join(page.choices(option))}' ;;\n"
    text += "esac\n"
    if page.runs_a_command():
        text += """[[ " ${COMP_WORDS[*]:0:COMP_CWORD} " != *" -- "* ]] || options=\n"""
        text += """[[ $previous != -- ]] || { mapfile -t COMPREPLY < <(compgen -c -- "$current"); return; }\n"""
    return text


def bash_completion(name: str, top: Help, commands: dict[str, Help]) -> str:
    body = bash_case(top)
    if commands:
        body = f"((COMP_CWORD > 1)) || words='{' '.join(commands)}' options='--help --version'\n"
        body += "case ${COMP_WORDS[1]} in\n"
        body += "".join(f"{command})\n{bash_case(page)};;\n" for command, page in commands.items()) + "esac\n"
    function = "_" + name.replace("-", "_")
    return f"""{function}() {{
    local current=$2 previous=$3 options='' words='' takes_value='' before=''
    # Bash makes three words of --option=value.
    [[ $previous != = ]] || previous=${{COMP_WORDS[COMP_CWORD - 2]}}
    [[ $current != *,* ]] || before=${{current%,*}},
{textwrap.indent(body, "    ")}    [[ $current != -* || $takes_value ]] || words=$options
    mapfile -t COMPREPLY < <(compgen -P "$before" -W "$words" -- "${{current##*,}}")
}}
complete -o default -F {function} {name}
"""


def zsh_arguments(page: Help) -> str:
    specifications = []
    for option in page.options:
        about = re.sub(r"([][\\:])", r"\\\1", option.text)
        choices = " ".join(page.choices(option))
        action = f"_sequence compadd - {choices}" if "," in option.value else f"({choices})"
        value = f":{option.value}:{action if choices else '_files'}" if option.value else ""
        for name in option.names:
            specifications.append(f"*{name}{'=' if value and name.startswith('--') else ''}[{about}]{value}")
    specifications.append("(-)*:: :_normal" if page.runs_a_command() else "*:trace:_files")
    return "_arguments -S" + "".join(f" \\\n    {shlex.quote(each)}" for each in specifications) + "\n"


def zsh_completion(name: str, top: Help, commands: dict[str, Help]) -> str:
    if not commands:
        return f"#compdef {name}\n{zsh_arguments(top)}"
    described = shlex.join(f"{command}:{text}" for command, text in top.commands.items())
    cases = "".join(f"{command})\n{zsh_arguments(page)};;\n" for command, page in commands.items())
    return f"""#compdef {name}
if ((CURRENT == 2)); then
    local -a described=({described})
    _describe command described
    return
fi
shift words
((CURRENT--))
case $words[1] in
{cases}esac
"""


def main(program: str, version: str, man: str, bash: str, zsh: str) -> None:
    name, top = Path(program).name, read_help(os.path.abspath(program))
    commands = {command: read_help(os.path.abspath(program), command) for command in top.commands}
    top.columns = {column: text for page in commands.values() for column, text in page.columns.items()}
    for page in commands.values():
        page.columns = top.columns
    Path(man).write_text(man_page(name, version, top, commands), encoding="utf-8")
    Path(bash).write_text(bash_completion(name, top, commands), encoding="utf-8")
    Path(zsh).write_text(zsh_completion(name, top, commands), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
