"""A runtime in a child process."""

from .runtime import IsolatedRuntime as IsolatedRuntime
