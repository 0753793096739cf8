"""Follows docs/tutorial.md in the real window."""

import re

from support.paths import ROOT
from window.tutorial_steps import follow


def test_the_tutorial_gives_its_numbers_and_has_its_pictures(launch, demo):
    pictures = []
    follow(launch(demo), demo, pictures.append)
    assert re.findall(r"\(images/(.*)\.png\)", (ROOT / "docs" / "tutorial.md").read_text()) == pictures
