import asyncio
import sys
from importlib import import_module

import pytest
from langchain_classic.chains import create_history_aware_retriever
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.prompts import PromptTemplate
from langchain_core.runnables import RunnableLambda
from llama_index.core.llms import ChatMessage
from llama_index.core.query_engine import CustomQueryEngine

from rast import Rewriter
from rast.integrations.langchain import HISTORY_PROMPT, RastRunnable
from rast.integrations.llama_index import RastChatEngine

HISTORY, QUESTION = [("user", "Tell me about red kite."), ("assistant", "A bird.")], "Is it big?"


@pytest.fixture(scope="module")
def rewriter(model_folder):
    return Rewriter.from_pretrained(model_folder)


@pytest.fixture(scope="module")
def expected(rewriter):
    result = rewriter.rewrite([*(text for _, text in HISTORY), QUESTION])
    assert result.changed
    return result.text


def test_the_runnable_stands_in_for_the_llm(rewriter, expected):
    chain = create_history_aware_retriever(
        RastRunnable(rewriter), RunnableLambda(lambda query: [query]), HISTORY_PROMPT
    )
    asked = {"input": QUESTION, "chat_history": HISTORY}
    assert chain.invoke(asked) == asyncio.run(chain.ainvoke(asked)) == [expected]
    assert chain.batch([asked, {"input": QUESTION}]) == [[expected], [QUESTION]]


def test_the_runnable_reads_only_what_was_said(rewriter, expected):
    messages = [
        SystemMessage("Rewrite the question."),
        HumanMessage([{"type": "text", "text": HISTORY[0][1]}]),
        ToolMessage("old mill", tool_call_id="1"),
        AIMessage(HISTORY[1][1]),
        HumanMessage(QUESTION),
    ]
    runnable = RastRunnable(rewriter)
    assert runnable.invoke(messages) == runnable.invoke({"input": QUESTION, "chat_history": HISTORY}) == expected
    assert RastRunnable(rewriter, threshold=1).invoke(messages) == runnable.invoke(QUESTION) == QUESTION
    with pytest.raises(ValueError, match="use a chat prompt"):
        (PromptTemplate.from_template("Condense: {input}") | runnable).invoke({"input": QUESTION})


class Echo(CustomQueryEngine):
    def custom_query(self, query_str):
        return query_str


def test_the_chat_engine_queries_with_the_rewrite_and_needs_no_llm(rewriter, expected):
    def engine():
        history = [ChatMessage(text, role=role) for role, text in HISTORY]
        return RastChatEngine.from_defaults(Echo(), rewriter=rewriter, chat_history=history)

    first = engine()
    assert first.chat(QUESTION).response == asyncio.run(engine().achat(QUESTION)).response == expected
    assert [message.content for message in first.chat_history[-2:]] == [QUESTION, expected]
    first.reset()
    assert first.chat(QUESTION).response == QUESTION


@pytest.mark.parametrize(
    ("module", "library", "extra"),
    [("langchain", "langchain_core", "langchain"), ("llama_index", "llama_index", "llamaindex")],
)
def test_a_missing_extra_says_how_to_install_it(monkeypatch, module, library, extra):
    monkeypatch.delitem(sys.modules, f"rast.integrations.{module}")
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(ImportError, match=rf'pip install ".\[{extra}\]"'):
        import_module(f"rast.integrations.{module}")


def test_the_demo_without_gradio_gives_one_line(rast, monkeypatch):
    monkeypatch.setitem(sys.modules, "gradio", None)
    assert "pip install gradio" in rast("demo").error
