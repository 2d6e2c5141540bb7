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


@pytest.mark.parametrize(
    "asked",
    [
        HumanMessage(QUESTION),
        [HumanMessage(QUESTION)],
        {"role": "user", "content": QUESTION},
        ("human", QUESTION),
        [{"type": "image", "base64": "AA==", "mime_type": "image/png"}, {"type": "text", "text": QUESTION}],
    ],
)
def test_the_input_may_be_a_message_or_its_parts(rewriter, expected, asked):
    runnable, value = RastRunnable(rewriter), {"input": asked, "chat_history": HISTORY}
    chain = HISTORY_PROMPT | runnable
    assert runnable.invoke(value) == chain.invoke(value) == asyncio.run(chain.ainvoke(value)) == expected


def test_the_runnable_takes_bound_settings_and_gives_the_whole_result(rewriter, expected):
    runnable, state = RastRunnable(rewriter), {"messages": [*HISTORY, ("user", QUESTION)]}
    assert runnable.invoke(state) == expected
    bound = runnable.bind(threshold=1)
    assert [bound.invoke(state), asyncio.run(bound.ainvoke(state))] == [*bound.stream(state), *bound.batch([state])]
    assert bound.invoke(state) == QUESTION
    whole = RastRunnable(rewriter, full_result=True).invoke(state)
    assert whole == runnable.bind(full_result=True).invoke(state) == rewriter.rewrite(state)


def test_both_adapters_take_a_fallback(model_folder, rewriter):
    unsure = {"fallback": lambda messages: messages[1]["role"], "min_confidence": 1}
    assert RastRunnable(model_folder, **unsure).invoke({"input": QUESTION, "chat_history": HISTORY}) == "assistant"
    history = [ChatMessage(text, role=role) for role, text in (HISTORY[0], ("chatbot", "A bird."))]
    engine = RastChatEngine.from_defaults(Echo(), rewriter=model_folder, chat_history=history, **unsure)
    assert (engine.chat(QUESTION).response, engine.last_result.source) == ("assistant", "fallback")
    with pytest.raises(ValueError, match="from_pretrained"):
        RastRunnable(rewriter, **unsure)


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
