"""Small git repositories to test on."""

import subprocess


def git(folder, *arguments):
    identity = "-c", "user.name=Test", "-c", "user.email=test@example.org"
    done = subprocess.run(
        ["git", *identity, *arguments], cwd=folder, capture_output=True, check=True
    )
    return done.stdout.decode().strip()


def commit(folder):
    git(folder, "add", "--all")
    git(folder, "commit", "--allow-empty", "--no-gpg-sign", "-m", "A commit")
    return git(folder, "rev-parse", "HEAD")
