#include "io/bytes/signature.h"

/* Formats based on zip are distinguished by a `substring` of the first entry's name. */
static const struct {
    const char *magic;
    const char *substring;
    const char *description;
} signatures[] = {
    {"PK\3\4", ".npy",
     "a NumPy .npz archive; save one array with numpy.save, or pipe it in with 'unzip -p FILE "
     "ARRAY.npy'"},
    {"PK\3\4", ".xml", "a workbook such as .xlsx; save the sheet as CSV"},
    {"PK\3\4", "mimetype", "a workbook such as .ods; save the sheet as CSV"},
    {"PK\3\4", "", "a zip archive; unpack it, or pipe the table in with 'unzip -p FILE'"},
    {"\xd0\xcf\x11\xe0", "", "a workbook such as .xls; save the sheet as CSV"},
    {"PAR1\x15", "",
     "a Parquet file; convert it to CSV, as with pandas.read_parquet(FILE).to_csv(OUT, "
     "index=False)"},
    {"BZh", "1AY&SY", "compressed with bzip2; unpack it, or pipe it in with 'bzip2 -dc FILE'"},
    {"\3757zXZ", "", "compressed with xz; unpack it, or pipe it in with 'xz -dc FILE'"},
    {"\x28\xb5\x2f\xfd", "", "compressed with zstd; unpack it, or pipe it in with 'zstd -dc FILE'"},
};

smx_status smx_reject_unsupported_format(smx_span bytes, const char *name, smx_error *error)
{
    for (size_t i = 0; i < sizeof signatures / sizeof *signatures; i++) {
        const smx_span magic = smx_span_of(signatures[i].magic),
                       substring = smx_span_of(signatures[i].substring);
        if (bytes.length >= magic.length && memcmp(bytes.start, magic.start, magic.length) == 0 &&
            memmem(bytes.start, bytes.length, substring.start, substring.length))
            return SMX_FAIL(error, SMX_BAD_DATA, "%s is %s", name, signatures[i].description);
    }
    return SMX_OK;
}
