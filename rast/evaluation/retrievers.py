"""Passages, and the retrievers that search them."""

from collections.abc import Callable, Sequence
from functools import cache

from ..data.columns import plain_name
from ..data.tables import open_table
from ..support.user_code import find_function

DEPTH = 100
# Chinese has no spaces, so each of its characters is a term.
_TERM = r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]{2,}"

Passages = dict[str, str]
Retriever = Callable[[Sequence[str]], list[list[str]]]  # for each query, the ids of its best passages, in order


def read_passages(path: str, encoding: str = "utf-8") -> Passages:
    """Each passage's title and text, by its id."""
    passages: Passages = {}
    with open_table(path, encoding) as table:
        for raw in table:
            where, fields = (
                f"{table.name}, line {raw.line}",
                {plain_name(name): raw.fields[name] for name in raw.fields},
            )
            if raw.error or fields.get("id") in (None, "") or not isinstance(fields.get("text"), str):
                raise ValueError(f"{where}: {raw.error or 'a passage needs an id and a text'}.")
            if (name := str(fields["id"]).strip()) in passages:
                raise ValueError(f"{where}: the id '{name}' is used twice.")
            passages[name] = f"{fields.get('title') or ''} {fields['text']}".strip()
    if not passages:
        raise ValueError(f"{path} has no passages.")
    return passages


def named_retriever(name: str, passages: Passages, device: str = "cpu") -> Retriever:
    """`bm25`, an embedding model's Hub id or folder, or `file.py:function` from a query to ranked ids."""
    if name.lower() == "bm25":
        return _bm25(passages)
    if ":" in name and name.rpartition(":")[2].isidentifier():
        return _users(name, passages)
    return _embedding(name, passages, device)


def _bm25(passages: Passages) -> Retriever:
    import bm25s
    from Stemmer import Stemmer

    def terms(texts: Sequence[str]) -> list[list[str]]:
        settings = {"token_pattern": _TERM, "stopwords": "en_plus", "return_ids": False, "show_progress": False}
        return bm25s.tokenize(list(texts), stemmer=Stemmer("english"), **settings)

    ids, index = list(passages), bm25s.BM25()
    index.index(terms(list(passages.values())), show_progress=False)

    def search(queries: Sequence[str]) -> list[list[str]]:
        found, scores = index.retrieve(terms(queries), k=min(DEPTH, len(ids)), show_progress=False)
        return [[ids[place] for place in places[own > 0]] for places, own in zip(found, scores, strict=True)]

    return search


def _embedding(name: str, passages: Passages, device: str) -> Retriever:
    from sentence_transformers import SentenceTransformer

    try:
        model = SentenceTransformer(name, device=device, model_kwargs={"use_safetensors": True})
    except OSError as error:
        raise OSError(f"Cannot load the retriever '{name}': give bm25, a Hub id or file.py:function.") from error
    ids, vectors = list(passages), model.encode_document(list(passages.values()), convert_to_tensor=True)

    def search(queries: Sequence[str]) -> list[list[str]]:
        asked = model.encode_query(list(queries), convert_to_tensor=True)
        best = (model.similarity(part, vectors).topk(min(DEPTH, len(ids))).indices for part in asked.split(256))
        return [[ids[place] for place in places] for part in best for places in part.tolist()]

    return search


def _users(name: str, passages: Passages) -> Retriever:
    function = find_function(name)

    @cache
    def search_one(query: str) -> list[str]:
        found = function(query)
        if found is None or isinstance(found, str):
            raise ValueError(f"{name} must return a list of passage ids, not {found!r:.60}.")
        ids = list(dict.fromkeys(map(str, found)))[:DEPTH]
        if unknown := [each for each in ids if each not in passages]:
            raise ValueError(f"{name} returned '{unknown[0]:.60}', which is no id in the corpus.")
        return ids

    return lambda queries: [search_one(query) for query in queries]
