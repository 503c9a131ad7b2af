/* The files of an OTF2 archive: the anchor NAME.otf2, the definitions NAME.def, and NAME/LOCATION.evt and .def. */
#pragma once

#include "models/base/error.h"

/* Whether the path is an archive, a part of one, or another file of the tools that write them. */
bool archive_is_at(const char *path);

/* The anchor file of such a path, or an error that says what is there. The caller owns the result. */
char *archive_find_anchor(const char *path, GError **error);

/* Checks that one of the archive's files is whole, since the library reads on past the end of one that is not. */
bool archive_check_file(const char *path, double *bytes, GError **error);
