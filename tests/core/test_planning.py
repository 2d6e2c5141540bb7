"""Edits that are chosen in view of one another."""

import pytest
import torch
from tiny import make_tokenizer, random_model

from rast.core.processing_rast import RastProcessor
from rast.tagging.labels import label

DIALOGUES = [["red kite", "is it big now"], ["old mill", "sea fort", "who owns it today?"]]


def planned(seed=0, **settings):
    tokenizer = make_tokenizer("wordpiece")
    model = random_model(tokenizer, seed, **{"window_style": "chat", "max_edits": 3} | settings)
    processor = RastProcessor(model.config, tokenizer)
    windows = [processor.window(dialogue) for dialogue in DIALOGUES]
    return model, processor, windows


@pytest.mark.parametrize("mode", ["best", "sample"])
@pytest.mark.parametrize("seed", range(4))
def test_chosen_tags_score_as_they_were_chosen(mode, seed):
    model, processor, windows = planned(seed, candidates=3)
    batch = processor.collate(windows * 4)
    chosen = model(**batch, mode=mode)
    assert torch.allclose(model(**batch, labels=chosen.tags).log_prob, chosen.log_prob, atol=1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_more_candidates_find_no_less_likely_tags(seed):
    one, several = (m(**p.collate(w)).log_prob for m, p, w in (planned(seed), planned(seed, candidates=4)))
    assert (several >= one - 1e-4).all()


def test_it_learns_one_insertion_where_two_places_would_do():
    """Positions that decide alone would each insert with a probability of one half."""
    model, processor, windows = planned(head_size=16)
    model.heads.apply(lambda layer: getattr(layer, "reset_parameters", lambda: None)())
    rewrites = ["red kite is it big now", "is it big now red kite"]
    batch = processor.collate(windows[:1] * 2) | {"labels": label(windows[:1] * 2, rewrites, model.config, 1)}
    optimizer = torch.optim.Adam(model.parameters(), 0.01)
    for _ in range(60):
        optimizer.zero_grad()
        (loss := model(**batch).loss).backward()
        optimizer.step()
    assert loss.item() == pytest.approx(0.693, abs=0.1)
    assert model.rewrite(DIALOGUES[:1], processor)[0].text in rewrites
