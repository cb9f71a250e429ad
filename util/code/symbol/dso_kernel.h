/* What others need to know of the kinds of DSO for the kernel and its modules. */
#pragma once

#include "code/symbol/dso.h"

bool dso_is_kmodule(const struct dso *dso);
/*
 * Embedded symbols cover only sampled addresses. For a DSO of the kernel, this gives another that
 * ignores them and names any address from the running kernel. Other DSOs are returned as they are.
 */
struct dso *dso_from_running_kernel(struct dso *dso);
/* Whether the recorded kernel is the running one: by the build id, or else by the release. */
bool dsos_recorded_on_this_kernel(const struct dsos *dsos);
/* Whether the recording has no build id for the kernel that `dso` is a part of. */
bool dso_kernel_is_unverified(const struct dso *dso);
