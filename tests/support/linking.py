"""Small libraries and programs from the machine's compiler, and what its loader says of them."""

import subprocess


def compile_to(out, code, *flags):
    """By its name a shared library, whose SONAME is that name; an archive; or a program."""
    out.parent.mkdir(parents=True, exist_ok=True)
    compiled = out.with_suffix(".o") if out.suffix == ".a" else out
    if ".so" in out.name:
        flags = ("-shared", "-fPIC", f"-Wl,-soname,{out.name}", *flags)
    elif out.suffix == ".a":
        flags = ("-c", *flags)
    command = ["c++", "-x", "c++", "-", "-x", "none", *flags, "-o", compiled]
    subprocess.run(command, input=code, text=True, check=True)
    if compiled != out:
        subprocess.run(["ar", "rcs", out, compiled], check=True)
        compiled.unlink()
    return out


def loads(program, *folders):
    """Whether it runs with the libraries in these folders, every symbol bound at the start."""
    env = {"LD_BIND_NOW": "1", "LD_LIBRARY_PATH": ":".join(map(str, folders))}
    return subprocess.run([program], env=env, capture_output=True).returncode == 0
