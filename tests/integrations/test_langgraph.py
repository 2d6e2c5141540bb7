import asyncio
from dataclasses import dataclass

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph

from rast import Rewriter
from rast.integrations.langgraph import RastNode

TURNS = ["Tell me about red kite.", "A bird.", "Is it big?"]


class State(MessagesState):
    query: str
    result: dict


def test_the_node_rewrites_each_turn_of_a_remembered_thread(model_folder):
    rewriter, queries = Rewriter.from_pretrained(model_folder), []

    def answer(state):
        queries.append(state["query"])
        return {"messages": [("ai", TURNS[1])]}

    builder = StateGraph(State).add_sequence([("rewrite", RastNode(rewriter, result_key="result")), answer])
    graph, thread = builder.add_edge(START, "rewrite").compile(InMemorySaver()), {"configurable": {"thread_id": "1"}}
    graph.invoke({"messages": [("user", TURNS[0])]}, thread)
    asyncio.run(graph.ainvoke({"messages": [("user", TURNS[2])]}, thread))
    state, expected = graph.get_state(thread).values, rewriter.rewrite(TURNS)
    assert expected.changed
    assert (queries, state["result"]) == ([TURNS[0], expected.text], expected.to_dict())
    assert [message.content for message in state["messages"]] == [*TURNS, TURNS[1]]


def test_the_node_takes_other_keys_and_a_fallback(model_folder):
    @dataclass
    class Chat:
        turns: list
        search: str = ""

    keys = {"messages_key": "turns", "output_key": "search"}
    node = RastNode(model_folder, fallback=lambda _: "Is the kite big?", min_confidence=1, **keys)
    graph = StateGraph(Chat).add_node("rewrite", node).add_edge(START, "rewrite").compile()
    assert graph.invoke(Chat(TURNS))["search"] == "Is the kite big?"
    with pytest.raises(ValueError, match="messages_key"):
        node({"messages": TURNS})
