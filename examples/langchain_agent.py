"""A LangGraph agent that searches a PDF and remembers the conversation. Needs `pip install langchain`.

The local model cannot decide to call a tool, so `ChatVERA` searches once for every question. A hosted
model, such as `ChatOpenAI(model=..., use_responses_api=True)`, decides for itself and writes its own queries.
"""

from langchain.agents import create_agent
from langchain_vera import ChatVERA, VERARetriever, create_vera_tool
from langgraph.checkpoint.memory import InMemorySaver

from vera_retriever import SAMPLE_PDF

retriever = VERARetriever.from_files(SAMPLE_PDF, k=1)
model = ChatVERA(index=retriever.index, max_tokens=24)
agent = create_agent(model, [create_vera_tool(retriever)], checkpointer=InMemorySaver())

state = agent.invoke(
    {"messages": [("user", "What was the tax rate in 2024?")]}, {"configurable": {"thread_id": "1"}}
)
*_, search, answer = state["messages"]
print(answer.text)
for document in search.artifact:
    print(f"Page {document.metadata['page_label']}: {document.metadata['passage']}")
