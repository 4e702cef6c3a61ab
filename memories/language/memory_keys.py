"""Defines the keys that MemoryHub knows, and whether each holds one value at a time."""

KEYS: dict[str, bool] = {
    "name": True,
    "name.preferred": True,
    "age": True,
    "birthday": True,
    "pronouns": True,
    "timezone": True,
    "languages": False,
    "home.city": True,
    "home.region": True,
    "home.country": True,
    "home.origin": True,
    "work.role": True,
    "work.employer": True,
    "work.city": True,
    "work.project": False,
    "education": False,
    "family": False,
    "family.status": True,
    "pets": False,
    "health.allergy": False,
    "health.condition": False,
    "diet": True,
    "diet.avoids": False,
    "likes": False,
    "dislikes": False,
    "hobby": False,
    "goals": False,
    "tools": False,
    "style.length": True,
    "style.language": True,
    "style.tone": True,
    "style.format": False,
}

PROFILE_KEYS = frozenset(
    key
    for key in KEYS
    if key.partition(".")[0] in {"name", "pronouns", "timezone", "home", "health", "diet", "style"}
    or key in {"work.role", "work.employer"}
) - {"home.origin"}

# Models and apps spell the many-valued keys in other ways too, and taking one for single would retire facts.
_OTHER_SPELLINGS = frozenset(
    {"hobbies", "pet", "like", "dislike", "allergy", "allergies", "health.allergies"}
)


def holds_one_value(key: str) -> bool:
    return bool(key) and key not in _OTHER_SPELLINGS and KEYS.get(key, True)
