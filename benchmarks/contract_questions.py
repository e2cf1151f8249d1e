"""More ways to ask for each kind of clause that CUAD labels, so that fitting learns no single wording.

They are model-written. `{}` stands for the contract.
"""

WORDINGS = {
    "governing law": [
        "Which state's law applies to {}?", "What is the choice of law in {}?",
        "Whose legal system would decide a dispute about {}?", "Is {} subject to New York law or some other?",
    ],
    "expiration date": [
        "What is the end date of {}?", "What is the initial term of {}?",
        "Until when is {} in force?", "For how many years was {} signed?",
    ],
    "anti-assignment": [
        "May a party transfer {} to someone else?", "Are there restrictions on assigning {}?",
        "Can a party hand its rights under {} to a third party?", "What does {} say about assignment?",
    ],
    "license grant": [
        "What rights of use does {} give?", "Who is licensed to do what under {}?",
        "What is the scope of the licence in {}?", "Does {} let a party use the other's technology or marks?",
    ],
    "cap on liability": [
        "What is the most that a party can be made to pay in damages under {}?",
        "Does {} cap damages?",
        "Which kinds of loss cannot be recovered under {}?",
        "What is the limitation of liability in {}?",
    ],
    "exclusivity": [
        "Does {} give one party sole rights?", "What exclusivity is promised in {}?",
        "Under {}, may the same rights be given to others?",
        "Is there an exclusive dealing commitment in {}?",
    ],
    "minimum commitment": [
        "How much must be ordered at the least under {}?", "What minimum volumes does {} require?",
        "Is there a guaranteed amount or quota in {}?", "What is the smallest quantity committed to in {}?",
    ],
    "audit rights": [
        "Who may inspect the records under {}?", "What audit rights are in {}?",
        "Can one side check the other's accounts under {}?", "Does {} give access to books or premises?",
    ],
    "post-termination services": [
        "Which duties continue once {} is terminated?", "Is there a transition or sell-off period in {}?",
        "What happens on termination of {}?", "What wind-down help is owed when {} is over?",
    ],
    "renewal term": [
        "Is {} extended automatically?", "What is the renewal period of {}?",
        "What happens to {} when its first term runs out?", "Can {} be prolonged?",
    ],
    "termination for convenience": [
        "May a party walk away from {} for any reason?", "Does {} allow termination for convenience?",
        "How much notice is needed to cancel {} at will?", "Can {} be ended early when nobody is in breach?",
    ],
    "revenue/profit sharing": [
        "What percentage of sales is paid under {}?", "How are profits split in {}?",
        "What royalty does {} set?", "Does one party get a cut of the other's income under {}?",
    ],
    "insurance": [
        "Which policies must be carried under {}?", "How much coverage does {} call for?",
        "Must a party be insured under {}?", "What are the insurance obligations in {}?",
    ],
    "ip ownership assignment": [
        "Who gets title to inventions and work product under {}?",
        "Does {} transfer any intellectual property?",
        "To whom do improvements belong under {}?", "Who keeps what is developed during {}?",
    ],
    "non-compete": [
        "Is a party barred from competing under {}?", "What restrictions on rival business are in {}?",
        "Under {}, may a party sell competing products?",
        "Does {} keep a party from working for competitors?",
    ],
    "warranty duration": [
        "What is the warranty period under {}?", "For how long are defects covered under {}?",
        "How soon must faulty goods be reported under {}?", "When does the guarantee in {} run out?",
    ],
}  # fmt: skip
