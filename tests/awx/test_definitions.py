"""The definitions keep the rules of AWX 24's API: awx/main/fields.py and awx/api/views/__init__.py."""

import importlib
import re

import jsonschema
import pytest
from awx.controller import DEFINITIONS, TEMPLATES
from awx.credentials import TYPES
from support.platforms import PROVIDERS
from support.rig import ROOT

TEXT, FLAG = {"type": "string"}, {"type": "boolean"}


def record(required, **properties):
    return {"type": "object", "required": required, "properties": properties, "additionalProperties": False}


FIELD = record(
    ["id", "label"],
    id={"type": "string", "pattern": "^(?!tower$)[a-zA-Z_][a-zA-Z0-9_]*$"},
    type={"enum": ["string", "boolean"]},
    label=TEXT,
    help_text=TEXT,
    secret=FLAG,
    multiline=FLAG,
)
QUESTION = record(
    ["question_name", "variable", "type", "required"],
    type={"enum": ["text", "textarea", "password", "multiplechoice"]},
    choices={"type": "array", "items": TEXT, "minItems": 1},
    question_name=TEXT,
    question_description=TEXT,
    variable=TEXT,
    default=TEXT,
)
QUESTION["properties"]["required"] = FLAG


def secrecy_by_variable():
    found = {}
    for provider in PROVIDERS:
        options = importlib.import_module(f"ansible_collections.spindle.virt.plugins.module_utils._{provider}.options")
        for option, names in options.ENVIRONMENT.items():
            found |= dict.fromkeys(names, options.CONNECTION.get(option, {}).get("no_log", False))
    return found


@pytest.mark.parametrize("name", TYPES)
def test_a_credential_type_sets_variables_that_are_read_and_hides_their_secrets(name):
    inputs, injectors = TYPES[name]["inputs"], TYPES[name]["injectors"]
    jsonschema.validate(inputs["fields"], {"type": "array", "items": FIELD})
    fields, secret = {each["id"]: each for each in inputs["fields"]}, secrecy_by_variable()
    assert set(re.findall(r"{{ (\w+) }}", str(injectors))) == fields.keys() >= set(inputs["required"])
    for variable, template in injectors["env"].items():
        assert not secret[variable] or fields[template.strip("{ }")]["secret"]


@pytest.mark.parametrize("name", TEMPLATES)
def test_a_survey_is_valid_and_its_playbook_reads_every_answer(name):
    template = TEMPLATES[name]
    jsonschema.validate(template["questions"], {"type": "array", "items": QUESTION})
    own = (DEFINITIONS / "playbooks" / template["playbook"]).read_text()
    assert re.search(r"^\s*-?\s*(hosts|ansible\.builtin\.import_playbook):", own, re.MULTILINE), "AWX would not list it"
    readers = [*ROOT.glob(f"playbooks/{name}.yml"), ROOT / "roles/clustered_vms/vars/main.yml"]
    read = re.findall(r"\w+", own + "".join(path.read_text() for path in readers))
    variables = [each["variable"] for each in template["questions"]]
    assert len(set(variables)) == len(variables) and set(variables) <= set(read)
    for each in template["questions"]:
        assert ("choices" in each) == (each["type"] == "multiplechoice")
        assert "default" not in each or each["default"] in each["choices"]
