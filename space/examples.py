"""Chats with an assistant, as they are pasted."""

EXAMPLES = {
    "A pronoun": """User: Our Django site gets slow when we send the monthly invoices. What can I do?
Assistant: Move the sending out of the request and into a task queue. The usual choice is **Celery**:

- it runs jobs in separate worker processes
- it retries the ones that fail
- it can start a job on a schedule

Your view then only adds the job, and returns at once.
User: Does it work on Windows?""",
    "A list item": """User: I have four days in Portugal in May. Where should I go besides Lisbon?
Assistant: Three trips are easy by train:

1. **Sintra**: palaces and forest walks, about 40 minutes away
2. **Évora**: a Roman temple and a quiet old town
3. **Coimbra**: an old university with a famous library

With four days, I would pick just one of them.
User: Is the second one good with kids?""",
    "Words left out": """User: How long do I boil quinoa?
Assistant: Rinse it, then simmer one cup in two cups of water for about **15 minutes**. \\
Take the pan off the heat and leave the lid on for five more.
User: what about brown rice""",
    "A new topic": """User: What does a 401 response mean?
Assistant: The server could not tell who you are. Check that the `Authorization` header is sent, \\
and that the token has not expired.
User: Thanks. How do I undo my last git commit?""",
    "指代": """用户：想给爸妈买个扫地机器人，家里有猫，有什么要注意的？
助手：养猫的话，建议选带**自动集尘基站**的型号：

1. 猫毛多，尘盒很快就满，基站可以自动清空
2. 老人不用经常弯腰倒垃圾

另外最好选胶刷，不容易缠毛。
用户：它的噪音大吗？""",
    "省略": """用户：下个月想带孩子去成都玩三天，怎么安排？
助手：可以这样安排：

- 第一天：大熊猫基地，早上去，熊猫比较活跃
- 第二天：人民公园和宽窄巷子
- 第三天：都江堰一日游
用户：住哪里比较方便？""",
}
