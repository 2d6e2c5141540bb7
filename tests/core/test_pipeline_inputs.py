import numpy as np
from transformers import pipeline


def test_the_pipeline_tells_one_dialogue_from_a_batch(model_folder):
    rewrite = pipeline("dialogue-rewriting", model=str(model_folder), trust_remote_code=True)
    turns = ["red kite", "it"]
    expected = rewrite(turns)
    assert rewrite([("user", text) for text in turns]) == rewrite(np.array(turns)) == rewrite(tuple(turns)) == expected
    assert rewrite(np.array([turns] * 2)) == rewrite(iter([turns] * 2)) == rewrite([turns] * 2)
    assert [result["text"] for result in rewrite([turns] * 2)] == [expected["text"]] * 2
