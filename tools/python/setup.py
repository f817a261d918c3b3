"""Delegates compilation to binding/build, which the R package shares."""

import os
import subprocess
import sysconfig
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext


class BuildExtension(build_ext):  # type: ignore[misc]
    def build_extension(self, ext: Extension) -> None:
        output = Path(self.get_ext_fullpath(ext.name))
        output.parent.mkdir(parents=True, exist_ok=True)
        version, headers = self.distribution.get_version(), sysconfig.get_path("include")
        job_count = str(len(os.sched_getaffinity(0)))
        arguments = [str(output), version, *ext.sources, headers, job_count]
        subprocess.run(["sh", "binding/build", *arguments], check=True)


has_limited_api = not sysconfig.get_config_var("Py_GIL_DISABLED")

setup(
    ext_modules=[Extension("semimix._native", ["native.c"], py_limited_api=has_limited_api)],
    cmdclass={"build_ext": BuildExtension},
    options={"bdist_wheel": {"py_limited_api": "cp312"}} if has_limited_api else {},
)
