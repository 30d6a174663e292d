"""Random walks through the app. A plain model says what each tab must hold, and after every move all views agree."""

import json
import os
import random
from copy import deepcopy
from dataclasses import dataclass, field, replace
from pathlib import Path

import pytest
from playwright.sync_api import expect

from augment import Pipeline
from tests.ui.actions import (
    assert_shows_the_librarys_result,
    block_the_socket,
    button,
    downloaded,
    go,
    restart,
    state,
    until,
)

SEEDS = range(*map(int, os.environ.get("AUGSCOPE_WALKS", "0:1").split(":")))
STARTER = Pipeline.load("starter").to_config()
# For a step's id: its title, one of its parameters, that one's field, values that it takes, and one that it refuses.
FIELDS = {
    "window": ("Distorted crop", "min_object_covered", "min object covered", [0.1, 0.25, 0.5, 0.625], 40),
    "resize": ("Resize", "height", "height", [64, 100, 150, 200], 0),
    "flip_left_right": ("Flip left right", "p", "chance", [0.125, 0.25, 0.75], 7),
}
RECORDS = 8


@dataclass
class Undoable:
    config: dict
    record: int = 0
    copy: int = 0
    refused: dict = field(default_factory=dict)


@dataclass
class Tab:
    page: object
    now: Undoable
    past: list = field(default_factory=list)
    where: str = "Build"
    copies: float = 1

    def changed(self):
        """Returns a new present, to be changed."""
        self.past.append(self.now)
        self.now = deepcopy(self.now)
        return self.now

    def begins_again(self):
        self.past, self.now.refused = [], {}


class Walk:
    def __init__(self, server, page, seed, prepare):
        self.server, self.random, self.prepare = server, random.Random(seed), prepare
        self.tabs = [Tab(page, Undoable(deepcopy(STARTER)))]
        self.tab = self.tabs[0]

    @property
    def page(self):
        return self.tab.page

    def be_on(self, *pages):
        if self.tab.where not in pages:
            self.turn_to(self.random.choice(pages))

    def turn_to(self, name):
        go(self.page, name)
        self.tab.where = name
        landmarks = {"Build": "Step by step", "Crops": "Of 200 draws", "Export": "What Export will write"}
        expect(self.page.get_by_text(landmarks.get(name, "Summary"))).to_be_visible()

    def type(self, field, value):
        """Ends with Enter, or with a click that comes at once."""
        field.fill(str(value))
        ending = self.random.choice(["enter", "page", "dialog"])
        if ending == "enter":
            field.press("Enter")
        elif ending == "dialog":
            self.page.get_by_title("Open other pictures or records.").click()
            expect(self.page.get_by_role("dialog")).to_be_visible()
            self.page.keyboard.press("Escape")
            expect(self.page.get_by_role("dialog")).to_be_hidden()
        else:
            self.change_page()

    def change_page(self):
        self.turn_to(
            self.random.choice([name for name in ("Build", "Browse", "Crops", "Export") if name != self.tab.where])
        )

    def type_in_a_step(self):
        steps = {step["id"]: step for step in self.tab.now.config["steps"] if step["id"] in FIELDS}
        if not steps:
            return self.choose_the_preset()
        name = self.random.choice(list(steps))
        self.be_on("Build", *["Crops"] * (name == "window"))
        title, key, words, good, bad = FIELDS[name]
        is_refused = self.random.random() < 0.4 and name not in self.tab.now.refused
        value = bad if is_refused else self.random.choice([value for value in good if value != steps[name][key]])
        if (heading := self.page.locator(f'[data-key="open {name}"]')).get_attribute("aria-expanded") == "false":
            heading.click()
        now = self.tab.changed()
        if is_refused:
            now.refused[name] = value
        else:
            now.refused.pop(name, None)
            next(step for step in now.config["steps"] if step["id"] == name)[key] = value
        return self.type(self.page.get_by_label(f"{title} {words} value"), value)

    def type_a_seed(self):
        self.be_on("Build", "Crops", "Export")
        if (seed := self.random.choice([self.random.randrange(1, 10**6), "1.5"])) != "1.5":
            self.tab.changed().config["seed"] = seed
        self.type(self.page.get_by_label("Seed"), seed)

    def type_a_record(self):
        self.be_on("Build", "Browse", "Crops")
        number = self.random.randrange(-2, RECORDS + 2)
        self.tab.now.record = number if 0 <= number < RECORDS else self.tab.now.record
        self.type(self.page.get_by_label("Record", exact=True), number)

    def type_a_copy(self):
        self.be_on("Build")
        number = self.random.randrange(-5, 12)
        self.tab.now.copy = number if number >= 0 else self.tab.now.copy
        self.type(self.page.get_by_label("Copy", exact=True), number)

    def type_how_many_copies(self):
        self.be_on("Export")
        self.tab.copies = self.random.choice([1, 2, 3, 0, 2.5])
        self.type(self.page.get_by_label("Copies of each record", exact=True), self.tab.copies)

    def switch_a_step(self):
        self.be_on("Build")
        step = self.random.choice(self.tab.changed().config["steps"])
        step["enabled"] = not step.get("enabled", True)
        self.page.locator(f'[data-key="on {step["id"]}"]').click()

    def remove_a_step(self):
        if len(self.tab.now.config["steps"]) < 3:
            return self.choose_the_preset()
        self.be_on("Build")
        now = self.tab.changed()
        step = now.config["steps"].pop(self.random.randrange(len(now.config["steps"])))
        now.refused.pop(step["id"], None)
        return self.page.locator(f'[data-step="{step["id"]}"]').get_by_role("button", name="Remove").click()

    def choose_the_preset(self):
        self.be_on("Build")
        if self.tab.now.refused or Pipeline.from_config(self.tab.now.config).steps != Pipeline.load("starter").steps:
            now = self.tab.changed()
            now.config["steps"], now.refused = deepcopy(STARTER["steps"]), {}
            self.page.get_by_label("Preset", exact=True).select_option("starter")

    def undo(self):
        if self.tab.past:
            self.tab.now = self.tab.past.pop()
            button(self.page, "Undo").click()
        else:
            expect(button(self.page, "Undo")).to_be_disabled()

    def reload(self):
        self.page.reload()
        self.tab.begins_again()

    def use_the_other_tab(self):
        if len(self.tabs) == 1:
            self.tabs.append(replace(self.tab, page=self.page.context.new_page(), now=deepcopy(self.tab.now)))
            self.prepare(self.tabs[1].page)
            self.tabs[1].page.goto(self.page.evaluate("location.href"))
            self.tabs[1].begins_again()
        self.tab = next(tab for tab in self.tabs if tab is not self.tab)
        self.page.bring_to_front()

    def restart_the_server(self):
        restart(self.server, *(tab.page for tab in self.tabs))
        for tab in self.tabs:
            tab.begins_again()

    def export(self):
        """Types the folder and the copies, and clicks with no pause."""
        self.be_on("Export")
        out = Path(self.server.folder, f"out-{self.random.getrandbits(40)}")
        self.tab.copies = self.random.choice([1, 2, 3, 0])
        seed_is_refused = self.page.get_by_label("Seed").get_attribute("aria-invalid") == "true"
        self.page.get_by_role("textbox", name="Folder").fill(str(out))
        self.page.get_by_label("Copies of each record", exact=True).fill(str(self.tab.copies))
        button(self.page, "Export").click()
        if seed_is_refused or not self.tab.copies:
            reason = "Seed takes a whole number" if self.tab.copies else "Copies of each record must be between"
            expect(self.page.locator(".notices")).to_contain_text(reason)
            assert not out.exists()
            return
        expect(self.page.get_by_text(f"to {out}.")).to_be_visible()
        job = json.loads((out / "manifest.json").read_text())["job"]
        assert job["copies"] == self.tab.copies
        assert Pipeline.from_config(job["pipeline"]) == Pipeline.from_config(self.tab.now.config)

    def check(self):
        page, now = self.page, self.tab.now
        pipeline = Pipeline.from_config(now.config)
        expected = pipeline, now.record, now.copy
        until(page, lambda: ((link := state(page)).pipeline, link.address.position, link.copy) == expected)
        if self.tab.where == "Build":
            self.check_the_steps(now.config["steps"])
            assert_shows_the_librarys_result(page)
            self.check_a_field("Copy", now.copy)
            button(page, "Edit config").click()
            assert Pipeline.load(downloaded(page, "Download config")) == pipeline
            page.keyboard.press("Escape")
            expect(page.get_by_role("dialog")).to_be_hidden()
        if self.tab.where == "Crops" and (crop := [step for step in now.config["steps"] if step["id"] == "window"]):
            self.check_the_steps(crop)
        if self.tab.where == "Export":
            expect(page.get_by_label("Copies of each record", exact=True)).to_have_value(f"{self.tab.copies:g}")
            expect(page.locator(".augscope-refusal")).to_have_count(int(self.tab.copies in (0, 2.5)))
            assert Pipeline.load(downloaded(page, "Download config")) == pipeline
        else:
            self.check_a_field("Record", now.record)
        if self.tab.where != "Browse":
            self.check_a_field("Seed", pipeline.seed)

    def check_the_steps(self, steps):
        sections = self.page.locator("[data-step]")
        until(
            self.page, lambda: sections.evaluate_all("all => all.map(s => s.dataset.step)") == [s["id"] for s in steps]
        )
        for step in steps:
            if self.tab.where == "Build":
                switch = self.page.locator(f'[data-key="on {step["id"]}"]')
                expect(switch).to_be_checked(checked=step.get("enabled", True))
            if step["id"] in FIELDS:
                title, key, words, _, _ = FIELDS[step["id"]]
                field, refused = self.page.get_by_label(f"{title} {words} value"), self.tab.now.refused
                expect(field).to_have_value(f"{refused.get(step['id'], step[key]):g}")
                expect(field).to_have_attribute("aria-invalid", str(step["id"] in refused).lower())

    def check_a_field(self, label, value):
        """It shows the value in use, or is marked and names it."""
        field, told = (
            self.page.get_by_label(label, exact=True),
            self.page.get_by_text(f"{label} {value} is still in use"),
        )
        until(
            self.page,
            lambda: (
                told.count() if field.get_attribute("aria-invalid") == "true" else field.input_value() == str(value)
            ),
        )


TYPING = [Walk.type_a_seed, Walk.type_a_record, Walk.type_a_copy, Walk.type_how_many_copies, *[Walk.type_in_a_step] * 4]
CLICKING = [Walk.switch_a_step, Walk.remove_a_step, Walk.choose_the_preset, Walk.change_page, Walk.export]
MOVES = [*TYPING, *CLICKING, Walk.undo, Walk.undo, Walk.reload, Walk.use_the_other_tab] * 2 + [Walk.restart_the_server]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.long
def test_the_steps_the_address_the_config_the_picture_and_jobs_agree_after_every_move(visit, server, seed):
    """Odd seeds have no live socket."""
    prepare = block_the_socket if seed % 2 else lambda page: None
    walk = Walk(server, visit(server.url, before=prepare), seed, prepare)
    walk.check()
    for move in walk.random.sample(MOVES, len(MOVES)):
        print(move.__name__, walk.tab.where)  # A failure shows the moves that led to it.
        move(walk)
        walk.check()
