/* Header detection. The second half of the sample shows which columns are numeric, and the header
 * is a row that has text in those columns. */
#include "io/sniff/table_profile.h"

/* Columns needed for a row 0, 1, 2, ... to be a header. */
constexpr size_t MIN_SEQUENCE_COLUMNS = 5;
constexpr size_t MIN_RANGE_ROWS = 20; /* rows needed to estimate a column's range */
constexpr size_t MAX_METADATA_ROWS = 20;
constexpr size_t MIN_FREE_TEXT_SPACES = 4;

/* Returns the first full-width row that has more numbers than text in the numeric columns. */
static size_t find_first_numeric_row(const smx_table_profile *profile)
{
    const smx_record_sample *sample = profile->sample;
    for (size_t i = 0; i < sample->row_count; i++) {
        const smx_row_match row = smx_match_row(profile, &sample->rows[i].record);
        if (sample->rows[i].field_count >= profile->used_width && row.number_count > row.word_count)
            return i;
    }
    return sample->row_count - 1;
}

static bool spans_table(const smx_table_profile *profile, const smx_sampled_row *row,
                        smx_row_match match)
{
    const bool has_unnamed_first =
        match.filled_count < row->used_width || row->field_count + 1 == profile->used_width;
    return row->field_count + 1 >= profile->used_width &&
           row->used_width <= profile->sample->width &&
           2 * (match.filled_count + has_unnamed_first) > profile->used_width;
}

/* Returns the text row up to `last` with the most non-empty cells, or SIZE_MAX. Among adjacent rows
 * a tie goes to the first, so that the second is reported as an error. */
static size_t find_named_row(const smx_table_profile *profile, size_t last)
{
    size_t best = SIZE_MAX, best_score = 0;
    bool follows_blank = false;
    for (size_t i = 0; i <= last; i++) {
        const smx_sampled_row *row = &profile->sample->rows[i];
        const smx_row_match match = smx_match_row(profile, &row->record);
        const bool has_names = profile->numeric_column_count > 0
                                   ? match.word_count > match.number_count
                                   : match.text_count > 0;
        const size_t score = 2 * match.filled_count + (row->field_count >= profile->used_width);
        follows_blank |= row->follows_blank && profile->numeric_column_count > 0;
        if (has_names && spans_table(profile, row, match) && score + follows_blank > best_score) {
            best = i;
            best_score = score;
            follows_blank = false;
        }
    }
    return best;
}

/* Whether the record's numbers are 0, 1, 2, ..., as in pandas' default header. */
static bool is_index_sequence(const smx_record *record, char separator)
{
    double next = 0, value;
    for (smx_field_iterator iterator = smx_iterate_fields(record, separator);
         smx_next_field(&iterator);)
        if (smx_parse_any_decimal(iterator.field.text, &value) &&
            (!smx_is_integer(iterator.field.text) || value != next++))
            return false;
    return next > 0;
}

/* Whether `record`, an index sequence, is too long to be data or has an integer in a column that
 * otherwise has none. */
static bool has_atypical_integer(const smx_table_profile *profile, const smx_record *record)
{
    bool is_atypical = false;
    for (smx_field_iterator iterator = smx_iterate_fields(record, profile->sample->separator);
         smx_next_field(&iterator) && iterator.column < profile->sample->width;) {
        const smx_column_statistics *statistics = &profile->columns[iterator.column];
        const bool is_filled = statistics->number_count + statistics->word_count > 0;
        if (smx_is_integer(iterator.field.text))
            is_atypical |= iterator.column + 1 >= MIN_SEQUENCE_COLUMNS ||
                           (is_filled && statistics->integer_count == 0);
        else
            is_atypical |= iterator.column == 0 && iterator.field.text.length == 0 && is_filled;
    }
    return is_atypical;
}

static bool is_years(smx_row_match row)
{
    return row.number_count > 0 && row.year_count == row.number_count &&
           (row.is_increasing || row.is_evenly_spaced);
}

/* Whether the numbers of row `i` are ordered years, and under 5% of the later rows have that
 * pattern. */
static bool has_rare_years(const smx_table_profile *profile, size_t i)
{
    const smx_record_sample *sample = profile->sample;
    if (!is_years(smx_match_row(profile, &sample->rows[i].record)))
        return false;
    size_t similar_count = 0;
    for (size_t other = i + 1; other < sample->row_count; other++)
        similar_count += is_years(smx_match_row(profile, &sample->rows[other].record));
    return MIN_RANGE_ROWS * similar_count < sample->row_count - i;
}

/* Decides whether row `i`, which has numbers, is a header. Returns SMX_DETECT if that is ambiguous.
 */
static smx_choice is_numeric_header(const smx_table_profile *profile, size_t i)
{
    const smx_record_sample *sample = profile->sample;
    const smx_record *record = &sample->rows[i].record;
    const smx_row_match row = smx_match_row(profile, record);
    if (i + 1 == sample->row_count)
        return SMX_NO;
    if (is_index_sequence(record, sample->separator)) {
        if (row.word_count > 0 || has_atypical_integer(profile, record))
            return SMX_YES;
        if (row.filled_count == profile->used_width && row.text_count == 0)
            return SMX_DETECT;
    }
    /* Columns may be named by years or wavelengths. */
    if (row.number_count >= 2 && has_rare_years(profile, i))
        return row.is_evenly_spaced ? SMX_YES : SMX_DETECT;
    if (row.text_count > 0 && has_rare_years(profile, i))
        return SMX_DETECT;
    const bool is_axis =
        row.is_increasing && row.number_count >= 2 && row.outlier_count == row.number_count;
    if (row.word_count > 0)
        return is_axis ? SMX_YES : SMX_DETECT;
    return is_axis && sample->row_count - i > MIN_RANGE_ROWS ? SMX_DETECT : SMX_NO;
}

/* Detects a sentence, which may have as many words as a space-separated table has columns. */
static bool is_prose(const smx_record *words)
{
    static const char *const function_words[] = {"the",  "of",   "by",   "and",  "for",
                                                 "from", "with", "this", nullptr};
    for (auto iterator = smx_iterate_fields(words, ' '); smx_next_field(&iterator);)
        if (smx_is_any_word(iterator.field.text, function_words))
            return true;
    return false;
}

/* Returns the comment above `row` if it can be a header in the style of numpy.savetxt, else an
 * empty record. A leading % may be part of the first name. */
static smx_record find_commented_header(const smx_table_profile *profile,
                                        const smx_sampled_row *row, smx_choice header)
{
    const smx_record_sample *sample = profile->sample;
    smx_record names = row->comment;
    if (!names.start || !strchr("#%", *names.start))
        return (smx_record){};
    const bool has_hash = *names.start == '#';
    names.start += has_hash || (sample->separator == ' ' && names.start[1] == ' ');
    const bool is_plausible = sample->width > 1 ? sample->separator != ' ' || !is_prose(&names)
                                                : names.start == row->comment.start;
    const bool is_header = (header == SMX_YES || is_plausible) &&
                           smx_count_fields(&names, sample->separator) == sample->width &&
                           smx_match_row(profile, &names).number_count == 0;
    return is_header ? names : (smx_record){};
}

/* Whether most cells of row `i` recur. In a table with no numbers, that distinguishes data from a
 * header. */
static bool has_recurring_cells(const smx_table_profile *profile, size_t i)
{
    return 2 * smx_count_recurring_cells(profile, i) > profile->sample->width;
}

/* Whether row `i` of a table with no numbers is data. Free text never recurs, so the other columns
 * decide. If it is the only column, data is a sentence that is not a question. */
static bool is_text_data(const smx_table_profile *profile, size_t i)
{
    const size_t width = profile->sample->width;
    size_t text_count = 0;
    for (const smx_column_statistics *column = profile->columns; column < profile->columns + width;
         column++)
        text_count += column->word_count > 0 &&
                      column->space_count >= MIN_FREE_TEXT_SPACES * column->word_count;
    const smx_record *record = &profile->sample->rows[i].record;
    const smx_span line =
        smx_trim((smx_span){record->start, (size_t)(record->end - record->start)});
    return 2 * smx_count_recurring_cells(profile, i) > width - text_count ||
           (width == 1 && text_count == 1 && smx_count_spaces(line) >= MIN_FREE_TEXT_SPACES &&
            !memchr(line.start, '?', line.length));
}

/* Extends the data upwards from `numeric_row`, over rows with few numbers. Rows of the wrong width
 * are included, so that parsing reports them. */
static size_t find_first_data_row(const smx_table_profile *profile, size_t numeric_row)
{
    const smx_record_sample *sample = profile->sample;
    for (; numeric_row > 0; numeric_row--) {
        const smx_sampled_row *above = &sample->rows[numeric_row - 1];
        const smx_row_match match = smx_match_row(profile, &above->record);
        const bool is_title =
            match.text_count > 0 && match.number_count == 0 &&
            (above->field_count < sample->width || sample->rows[numeric_row].follows_blank);
        const bool has_data = match.number_count > 0 && above->field_count == sample->width;
        if ((match.word_count > 0 && !has_data) || is_title)
            break;
    }
    return numeric_row;
}

/* Whether the row above `first` is a header of the wrong width. Text directly above the data is not
 * a title. */
static bool follows_mismatched_header(const smx_table_profile *profile, size_t first)
{
    const smx_record_sample *sample = profile->sample;
    return first > 0 && !sample->rows[first].follows_blank && sample->separator != ' ' &&
           smx_match_row(profile, &sample->rows[first - 1].record).filled_count >= 2;
}

/* Detects the header of a table whose only numeric column is an unnamed row index. */
static bool is_header_of_text_table(const smx_table_profile *profile)
{
    const smx_record *first = &profile->sample->rows[0].record;
    smx_field_iterator iterator = smx_iterate_fields(first, profile->sample->separator);
    return profile->numeric_column_count == 1 && smx_is_numeric_column(profile, 0) &&
           profile->columns[0].integer_count > 0 && smx_next_field(&iterator) &&
           iterator.field.text.length == 0 && smx_match_row(profile, first).text_count > 0;
}

static smx_status locate_header(const smx_table_profile *profile, const char *name,
                                smx_choice header, smx_header_position *position, smx_error *error)
{
    const smx_record_sample *sample = profile->sample;
    const size_t numeric_row = find_first_numeric_row(profile);
    size_t row = find_named_row(profile, numeric_row);
    if (row == SIZE_MAX && is_header_of_text_table(profile))
        row = 0;
    *position = (smx_header_position){};
    if (row != SIZE_MAX && profile->numeric_column_count == 0 && header == SMX_DETECT &&
        is_text_data(profile, row)) {
        position->first_row = row;
        position->header = find_commented_header(profile, &sample->rows[row], header);
        return SMX_OK;
    }
    if (row == SIZE_MAX) {
        row = find_first_data_row(profile, numeric_row);
        const smx_choice is_header_row = header ? header : is_numeric_header(profile, row);
        if (is_header_row == SMX_DETECT)
            return SMX_FAIL_WITH_SETTINGS(
                error, SMX_BAD_DATA,
                "%s: line %zu could be a header or a row of data; specify " SMX_SETTING(
                    "header=yes") " or " SMX_SETTING("header=no"),
                name, sample->rows[row].record.line);
        position->first_row = row;
        position->is_numbered = is_index_sequence(&sample->rows[row].record, sample->separator) &&
                                is_header_row == SMX_YES;
        if (header == SMX_NO)
            return SMX_OK;
        if (!position->is_numbered)
            position->header = find_commented_header(profile, &sample->rows[row], header);
        if (position->header.start)
            return SMX_OK;
        if (is_header_row == SMX_NO && !follows_mismatched_header(profile, row))
            return SMX_OK;
        row -= is_header_row == SMX_NO;
    }
    position->first_row = row + (header != SMX_NO);
    if (header != SMX_NO)
        position->header = sample->rows[row].record;
    return SMX_OK;
}

/* Whether row `i` holds units, question texts or the like. Its cells are unique in their columns,
 * where data rows have numbers or repeated levels. A row of units may also be all dashes. */
static bool is_metadata_row(const smx_table_profile *profile, size_t i)
{
    const smx_record_sample *sample = profile->sample;
    const smx_row_match row = smx_match_row(profile, &sample->rows[i].record);
    if (row.number_count > 0)
        return false;
    if (row.dash_count >= 2 && row.dash_count == profile->numeric_column_count)
        return true;
    const bool differs_from_data =
        row.word_count >= 2 || (row.text_count >= 2 && sample->row_count > MIN_RANGE_ROWS &&
                                has_recurring_cells(profile, sample->row_count / 2));
    return differs_from_data && smx_count_recurring_cells(profile, i) == 0;
}

static smx_status reject_metadata_rows(const smx_table_profile *profile, const char *name,
                                       size_t first_row, smx_error *error)
{
    const smx_record_sample *sample = profile->sample;
    size_t count = 0;
    while (first_row + count < sample->row_count && count < MAX_METADATA_ROWS &&
           is_metadata_row(profile, first_row + count))
        count++;
    if (count == 0)
        return SMX_OK;
    return SMX_FAIL_WITH_SETTINGS(
        error, SMX_BAD_DATA,
        "%s: line %zu looks like units, question texts or a second "
        "header; give " SMX_SETTING("header_rows=%zu") " to skip %zu "
                                                       "row%s below the "
                                                       "column names, "
                                                       "or " SMX_SETTING("header_rows="
                                                                         "1") " if it "
                                                                              "is data",
        name, sample->rows[first_row].record.line, count + 1, count, count == 1 ? "" : "s");
}

/* With `header_rows`, the names are in the first row that is not a title. R's header is one field
 * short. */
static smx_header_position find_first_full_row(const smx_record_sample *sample)
{
    size_t row = 0;
    while (row + 1 < sample->row_count &&
           (sample->rows[row].field_count + 1 < sample->width ||
            sample->rows[row].used_width < smx_min(sample->width, 2)))
        row++;
    return (smx_header_position){.first_row = row + 1, .header = sample->rows[row].record};
}

smx_status smx_find_header(const smx_record_sample *sample, const char *name,
                           const smx_read_options *options, smx_header_position *position,
                           smx_error *error)
{
    if (options->header_rows > 0) {
        *position = find_first_full_row(sample);
        return options->header != SMX_NO
                   ? SMX_OK
                   : SMX_FAIL_WITH_SETTINGS(
                         error, SMX_BAD_ARGUMENT,
                         SMX_SETTING("header_rows=%zu") " contradicts " SMX_SETTING("header=no"),
                         options->header_rows);
    }
    smx_pool pool = {};
    smx_table_profile profile = {
        .sample = sample, .columns = SMX_ALLOCATE(&pool, smx_column_statistics, sample->width)};
    SMX_TRY(SMX_POOL_STATUS(&pool, error));
    smx_fill_table_profile(&profile);
    smx_status status = locate_header(&profile, name, options->header, position, error);
    if (status == SMX_OK && position->header.start)
        status = reject_metadata_rows(&profile, name, position->first_row, error);
    smx_pool_free(&pool);
    return status;
}
