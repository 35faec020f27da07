"""One module for each family of `Memory`'s methods. A route's function has the name of its method.

A quick read takes `memory: Reads`. A write takes `tasks: Writes`, and a slow read `tasks: ReadsLong`.
A read that is made by POST is named `post_<method>`.
A new module's `router` must be listed in `app.create_app`.
"""
