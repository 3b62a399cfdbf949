"""Made-up keys, put together when the tests run so that no file holds anything of a key's shape."""

import base64
import random
import string

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

draw = random.Random(7)
HEX = "0123456789abcdef"


def noise(length, alphabet=string.ascii_letters + string.digits):
    return "".join(draw.choices(alphabet, k=length))


def encoded(size):
    return base64.b64encode(draw.randbytes(size)).decode()


def github():
    return "gh" + "p_" + noise(36)


def private_key(form=serialization.PrivateFormat.PKCS8):
    key = ec.generate_private_key(ec.SECP256R1())
    return key.private_bytes(serialization.Encoding.PEM, form, serialization.NoEncryption()).decode().strip()


KEYS = [
    ("AWS access key", "AK" + "IA" + noise(16, string.ascii_uppercase + "234567")),
    ("Amazon Bedrock key", "AB" + "SK" + encoded(90)),
    ("Google API key", "AI" + "za" + noise(35)),
    ("Google OAuth secret", "GOC" + "SPX-" + noise(28)),
    ("Azure key", "Account" + "Key=" + encoded(64)),
    ("Azure key", noise(3) + "8Q" + "~" + noise(34)),
    ("Alibaba Cloud key", "LT" + "AI" + noise(20)),
    ("DigitalOcean token", "do" + "p_v1_" + noise(64, HEX)),
    ("Databricks token", "da" + "pi" + noise(32, HEX)),
    ("Vault token", "hv" + "s." + noise(90)),
    ("Anthropic key", "sk" + "-ant-api03-" + noise(95)),
    ("OpenRouter key", "sk" + "-or-v1-" + noise(64, HEX)),
    ("OpenAI key", "sk" + "-proj-" + noise(70) + "_" + noise(80)),
    ("OpenAI key", "sk" + "-" + noise(48)),
    ("Hugging Face token", "hf" + "_" + noise(34, string.ascii_letters)),
    ("Groq key", "gs" + "k_" + noise(52)),
    ("xAI key", "xa" + "i-" + noise(80)),
    ("Perplexity key", "pp" + "lx-" + noise(48)),
    ("Replicate token", "r8" + "_" + noise(37)),
    ("GitHub token", github()),
    ("GitHub token", "github" + "_pat_" + noise(22) + "_" + noise(59)),
    ("GitLab token", "gl" + "pat-" + noise(20)),
    ("Atlassian token", "AT" + "ATT3" + noise(186)),
    ("npm token", "np" + "m_" + noise(36)),
    ("PyPI token", "py" + "pi-AgE" + noise(150)),
    ("Docker Hub token", "dc" + "kr_pat_" + noise(27)),
    ("Slack token", "xo" + "xb-" + noise(12, string.digits) + "-" + noise(24)),
    ("Slack webhook", "hooks.sl" + f"ack.com/services/T{noise(8)}/B{noise(10)}/{noise(24)}"),
    ("Stripe key", "sk" + "_live_" + noise(24)),
    ("SendGrid key", "SG" + f".{noise(22)}.{noise(43)}"),
    ("JSON Web Token", f"ey{'J'}{noise(30)}.ey{'J'}{noise(60)}.{noise(43)}"),
    ("private key", private_key()),
    ("private key", private_key(serialization.PrivateFormat.OpenSSH)),
    ("private key", private_key(serialization.PrivateFormat.TraditionalOpenSSL).replace("\n", "\\n")),
    ("high-entropy token", noise(40)),
    ("high-entropy token", encoded(32)),
]
