"""Makes up names, hosts and secrets, and finds them again."""

import io
import random
import string
import uuid
import zipfile

PATH_FORMS = (
    "/home/{a}/{b}/lib",
    "/{a}/{b}/projects/{c}/lib64",
    "/mnt/c/Users/{A} {B}/{c}",
    "/scratch/{a}.{b}/{c}-2025.1/lib",
    "/opt/{a}_{b}/{A} ({c})/lib",
    "/net/{a}.{b}.example/{c}'s/lib",
    "/data/{a}/é{b}/lib",
)
HOST_FORMS = (
    "{a}.{b}.example",
    "{a}.{b}.intel.com:/{c}",
    "https://{a}.{b}.org:8443/{c}?q={a}",
    "ssh {a}@{b}",
    "{a}:/export/{b}",
    "host={a} user={b}",
    "{a}.{b}@{c}.example",
    "connect to {a}:27000",
    r"C:\Users\{A} {B}\{c}\sycl8.dll",
)
SECRET_FORMS = (
    "Authorization: token {a}",
    'password="{a} {b} {c}" rejected',
    "APP_SECRET={b} {c}",
    "'api_key': '{a} {b}'",
    "--token {a}",
    "https://{a}:{b}@github.com/intel",
    "Cookie: id={a}; other={b}",
    "sent ghp_{a}{b}",
    "sent eyJ{a}.{b}.{c}",
    "sent {hex}",
    "sent {base62}",
)


class Planter:
    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.names, self.secrets = set(), set()

    def text(self, alphabet, length):
        return "".join(self.chance.choices(alphabet, k=length))

    def name(self):
        self.names.add(name := self.text(string.ascii_lowercase, self.chance.randint(6, 10)))
        return name

    def fill(self, forms, planted):
        form = self.chance.choice(forms)
        words = {key: self.text(string.ascii_lowercase, self.chance.randint(6, 10)) for key in "abc"}
        words |= {
            "hex": self.text("0123456789abcdef", 40),
            "base62": self.text(string.ascii_letters + string.digits, 40),
        }
        planted.update(word for key, word in words.items() if f"{{{key}}}" in form.lower())
        return form.format(**words, A=words["a"].title(), B=words["b"].title())

    def path(self):
        return self.fill(PATH_FORMS, self.names)

    def address(self):
        self.names.add(address := self.chance.choice(self._addresses()))
        return address

    def log(self):
        lines = [f"cannot open {self.path()}/libx.so: denied", f"loading '{self.path()}'", f"from {self.address()}"]
        lines += [self.fill(HOST_FORMS, self.names) for _ in range(3)]
        lines += [self.fill(SECRET_FORMS, self.secrets) for _ in range(3)]
        self.chance.shuffle(lines)
        return "\n".join(lines)

    def _addresses(self):
        octets = [self.chance.randrange(100, 256) for _ in range(6)]
        return [
            "10.{}.{}.{}".format(*octets),
            "2001:db8::{:x}:{:x}".format(*octets),
            bytes(octets).hex(":"),
            str(uuid.UUID(int=self.chance.getrandbits(128))),
        ]


def unpacked(content):
    with zipfile.ZipFile(io.BytesIO(content)) as zipped:
        return "\n".join(name + zipped.read(name).decode() for name in zipped.namelist())


def found_in(text, planted):
    text = text.lower()
    return {text[max(at - 60, 0) : at + 40] for word in planted if (at := text.find(word.lower())) >= 0}
