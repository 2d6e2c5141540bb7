import asyncio

import pytest
from haystack import Document, Pipeline
from haystack.components.retrievers.in_memory import InMemoryBM25Retriever
from haystack.core.errors import SerializationError
from haystack.dataclasses import ChatMessage
from haystack.document_stores.in_memory import InMemoryDocumentStore

from rast import LlmFallback, Rewriter
from rast.integrations.haystack import RastQueryRewriter

TURNS = ["Tell me about red kite.", "A bird.", "Is it big?"]
HISTORY = [ChatMessage.from_system("Be brief."), ChatMessage.from_user(TURNS[0]), ChatMessage.from_assistant(TURNS[1])]


def test_the_component_takes_the_query_apart_or_as_the_last_message(model_folder):
    rewriter = Rewriter.from_pretrained(model_folder)
    component, result = RastQueryRewriter(rewriter), rewriter.rewrite(["", *TURNS])
    assert result.changed
    assert component.run(HISTORY, TURNS[2]) == {"query": result.text, "result": result}
    assert asyncio.run(component.run_async([*HISTORY, ChatMessage.from_user(TURNS[2])]))["result"] == result
    assert component.run(HISTORY, TURNS[2], threshold=1)["query"] == TURNS[2]


def test_a_saved_pipeline_retrieves_with_the_fallbacks_rewrite(model_folder, llm):
    llm.replies.append("Is the red kite big?")
    store = InMemoryDocumentStore()
    store.write_documents([Document(content=text) for text in ("A mill: it is big.", "The red kite is big.", "Tea.")])
    pipeline = Pipeline()
    fallback = LlmFallback(llm.url, "m")
    pipeline.add_component("rast", RastQueryRewriter(model_folder, fallback=fallback, min_confidence=1))
    pipeline.add_component("search", InMemoryBM25Retriever(store, top_k=1))
    pipeline.connect("rast.query", "search.query")
    for each in (pipeline, Pipeline.loads(pipeline.dumps(), allowed_modules=["rast.integrations.haystack"])):
        outputs = each.run({"rast": {"messages": HISTORY, "query": TURNS[2]}})
        assert outputs["search"]["documents"][0].content == "The red kite is big."
        assert outputs["rast"]["result"].source == "fallback"


def test_a_key_is_never_saved(llm):
    with pytest.raises(SerializationError, match="RAST_API_KEY"):
        RastQueryRewriter(fallback=LlmFallback(llm.url, "m", "secret")).to_dict()
