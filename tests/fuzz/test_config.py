import json

import numpy as np
import pytest
import yaml
from hypothesis import strategies as st

from augment import Pipeline, Sample
from augment.interop.tensorflow.codegen import generate
from augment.pipeline.config import PRESETS, format_config, parse_config
from tests.fuzz.configs import configs
from tests.fuzz.fuzzing import ODD_WORDS, damaged, fuzzed
from tests.making import TUTORIAL_BOXES, photo

pytestmark = pytest.mark.usefixtures("small_results")
SAMPLE = Sample(photo(12, 16), TUTORIAL_BOXES, mask=photo(12, 16)[..., 0], keypoints=np.full((2, 2, 3), 0.5))
TAGS = ["!!set ", "!!binary ", "!!int ", "!!float ", "!!timestamp ", "!!omap ", "!!bool ", "&a ", "*a", "<<: ", "? "]
words = st.sampled_from([*ODD_WORDS, *TAGS, *"[]{},:-\t|>%", "2024-13-45", "0x", "1:2", '"\\U99999999"'])
texts = st.one_of(
    configs.map(json.dumps),
    configs.map(yaml.safe_dump),
    st.sampled_from([path.read_text("utf-8") for path in PRESETS.values()]).flatmap(lambda text: damaged(text, words)),
)


@pytest.mark.parametrize("write", [json.dumps, yaml.safe_dump])
def test_a_valid_config_does_what_it_says(write):
    text = write({"steps": [{"op": "flip_left_right", "p": 1}, {"op": "brightness", "delta": 0.25}]})
    result = Pipeline.from_config(parse_config(text.encode(), "p.yaml"))(SAMPLE)
    np.testing.assert_allclose(result.image, SAMPLE.image[:, ::-1] / 255 + 0.25, atol=1e-6)


@fuzzed(texts, st.integers(0, 9), examples=300, least_accepted=0.2)
def test_any_config_runs_or_is_refused(text, copy):
    pipeline = Pipeline.from_config(parse_config(text.encode(errors="replace"), "p.yaml"))
    assert Pipeline.from_config(parse_config(format_config(pipeline.to_config()).encode(), "saved")) == pipeline
    compile(generate(pipeline), "generated", "exec")
    assert np.isfinite(pipeline(SAMPLE, copy).image).all()
