"""What augmentation knows about Chinese. The phrase lists are model-written."""

from collections.abc import Iterator, Sequence
from random import Random

import regex

from ..data.rows import Row

_GREETINGS = "你好 您好 你好呀 嗨 哈喽 hi hello 早上好 早安 下午好 晚上好 在吗 喂 打扰一下 新年快乐".split()
_ASSENTS = """好 好的 好吧 好啊 好嘞 好滴 行 行吧 嗯 嗯嗯 哦 哦哦 噢 ok OK 收到 明白 明白了 知道了 了解 懂了
没问题 可以的 原来如此 这样啊 太好了 哈哈 哈哈哈 呵呵 算了 不用了 稍等 等一下 没事了 就这样吧""".split()
_CLOSINGS = """谢谢 谢谢你 谢谢您 多谢 谢啦 非常感谢 感谢 辛苦了 麻烦你了 再见 拜拜 晚安 回头见 下次再聊
不客气 对不起 不好意思 抱歉 没关系 祝你愉快 加油""".split()
_OFFERS = """需要我帮您{} 要我现在{}吗 是否需要{} 我可以为您{} 您想{}吗 稍后给您{}
我来{}吧 已经帮您{}了""".split()
_SERVICES = """查一下订单 发送详细地址 预订座位 说明办理流程 转接人工客服 设置提醒 取消预约
推荐几款 申请退款 整理一份清单 介绍套餐 核对账单""".split()
OPPOSITES = dict(zip("大小高低多少早晚前后男女", "小大低高少多晚早后前女男", strict=True))

_REFERS = regex.compile(r"[他她它这那此其该]|呢[？?。]?$")
_QUESTION = regex.compile(r"[吗呢么谁哪啥几]|多[少大久远]|如何|(.)[不没]\1")
_CLAUSE_END = regex.compile(r"(?:[吗呢啊吧呀啦嘛哦]|哈哈)(?![吗呢啊吧呀啦嘛哦哈了])(?=\p{Han}{2})")
_PUNCTUATION = regex.compile(r"[，。！？、；,!?;~～《》【】“”]|\.(?!\d)")
_TITLE = regex.compile(r"《[^《》]{2,14}》")
_OWNER = regex.compile(
    r"(?:^|[，,]|一下|请问|知道|告诉我|查查)(?:那么?)?((?:(?!一下|请问|知道|告诉我)[^，。？！,?!的、]){3,22}?)"
    r"(?=的?(?:电话|地址|评分|门票|价格|周边|人均|营业|游玩|开放|导演|主演|代表作|身高|是哪|是什么|是谁|在哪|有什么))"
)


def short_reply(random: Random) -> str:
    """A greeting, thanks or acknowledgement: complete in any context."""
    lists = random.choices(
        [[_GREETINGS], [_ASSENTS], [_CLOSINGS], [_ASSENTS, _CLOSINGS], [_CLOSINGS, _CLOSINGS]], [2, 5, 3, 2, 1]
    )[0]
    return random.choice(["", "，"]).join(dict.fromkeys(random.choice(phrases) for phrases in lists))


def offer(random: Random) -> str:
    """A turn that invites a short reply."""
    return random.choice(_OFFERS).format(random.choice(_SERVICES))


def introduction(title: str, random: Random) -> str:
    return random.choice(["介绍一下{}", "你知道{}吗", "聊聊{}吧"]).format(title)


def what_about(words: str, random: Random) -> str:
    return random.choice(["{}呢", "那{}呢"]).format(words)


def long_answer(opening: str, more: Sequence[str], random: Random) -> str:
    return random.choice(["，", "。", "。", "\n- "]).join([opening, *more])


def looks_complete(turn: str) -> bool:
    return 6 <= len(turn) <= 30 and not _REFERS.search(turn)


def restyle(row: Row, random: Random) -> Row:
    """Punctuate a bare row, and strip a punctuated one."""
    if _PUNCTUATION.search(row["utterance"]):
        bare = [_PUNCTUATION.sub("", text) or text for text in (*row["context"], row["utterance"], row["rewrite"])]
        return {"context": bare[:-2], "utterance": bare[-2], "rewrite": bare[-1]}
    comma, stop, question, exclamation = "，。？！" if random.random() < 0.8 else ",.?!"
    careless, commas = random.random() < 0.3, random.random() < 0.6

    def ending(text: str) -> str:
        if not text or _PUNCTUATION.match(text[-1]):
            return ""
        if careless:
            return random.choice([stop, stop, question, question, ""])
        return question if _QUESTION.search(text[-8:]) else random.choice([stop] * 5 + [exclamation])

    def clauses(text: str, whole: str) -> str:
        """Commas go only where `whole` is not split, so that spans stay spans."""
        if not commas:
            return text
        return _CLAUSE_END.sub(lambda m: m[0] + comma * (text[m.start() : m.end() + 1] not in whole), text)

    utterance, rewrite = row["utterance"], row["rewrite"]
    for match in _CLAUSE_END.finditer(row["utterance"]) if commas else ():
        pair = row["utterance"][match.start() : match.end() + 1]
        if utterance.count(pair) == rewrite.count(pair) == 1:
            utterance, rewrite = (text.replace(pair, match[0] + comma + pair[-1]) for text in (utterance, rewrite))
    end = ending(utterance)
    context = [clauses(turn, row["rewrite"]) + ending(turn) for turn in row["context"]]
    return {"context": context, "utterance": utterance + end, "rewrite": rewrite + end}


def shortened(context: Sequence[str], turn: str, random: Random) -> Iterator[str]:
    """Ways to say a complete turn as people do once its subject is known: by a pronoun, or not at all."""
    if _REFERS.search(turn.removeprefix("那")):
        return
    for name in [*_TITLE.findall(turn), *_OWNER.findall(turn)]:
        if any(name in earlier for earlier in context) and regex.search(r"\p{Han}{2}", turn.replace(name, "")):
            before, _, after = turn.partition(name)
            yield before + random.choice(["它", "它", "它", "这个", "他"]) + after
            if not _TITLE.fullmatch(name):
                yield before + after.removeprefix("的")
