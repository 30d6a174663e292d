"""The library's messages name flags and commands. On a page, they name the control that does the same."""

import re

_CONTROLS = {
    r"pass --skip-bad": 'tick "Skip bad records"',
    r"run the same command with --resume": "press Resume",
    r"again with --overwrite": "again in a new folder",
    r"Pass --overwrite( or --resume)?, or give": "Give",
    r'"augscope repair[^"]*"': "Repair, on Browse's Check tab,",
    r'"augscope check"': "Browse's Check tab",
    r'with "augscope export"': "on the Export page",
    r"Pass --map mask=.* to leave it as it is": "Make it the mask on Browse's Reading tab, or choose Drop or Keep",
    r"with --(shape H,W,C|range LOW,HIGH|map \w+=KEY)": "on Browse's Reading tab",
    r"Pass --map (xmin=\S+), and the other three": r"Give \1 and the others under More roles, on Browse's Reading tab",
    r"set --range": "set the range on Browse's Reading tab",
    r"--(shape|split) out": r"the \1 out",
    r"a role for --map": "a role",
    r"^--map takes": "More roles takes",
    r"Run it again with --resume": "Resume it",
    r"--encoding ": "the encoding ",
    r"--held-out \w+": '"Held-out splits"',
    # A visitor knows their uploads and results by name, and not by the server's folder.
    r"(?<!\S)\S*augscope-\w+[\\/]\w+[\\/](upload|result)-\w+[\\/]": "",
    r" to \S*augscope-\w+[\\/]\w+[\\/]result-\w+": "",
}


def for_page(message: str) -> str:
    for pattern, control in _CONTROLS.items():
        message = re.sub(pattern, control, message)
    return message
