#include "io/sniff/table_profile.h"

#include <math.h>

bool smx_is_numeric_column(const smx_table_profile *profile, size_t j)
{
    return j < profile->sample->width && profile->columns[j].number_count > 0 &&
           profile->columns[j].number_count >= profile->columns[j].word_count;
}

size_t smx_count_spaces(smx_span text)
{
    size_t count = 0;
    for (size_t i = 1; i < text.length; i++)
        count += text.start[i] == ' ' && text.start[i - 1] != ' ';
    return count;
}

static void count_cell(smx_column_statistics *statistics, smx_span cell)
{
    const smx_cell_kind kind = smx_classify_cell(cell);
    statistics->number_count += kind == SMX_CELL_NUMBER || kind == SMX_CELL_QUANTITY;
    statistics->quantity_count += kind == SMX_CELL_QUANTITY;
    statistics->word_count += kind >= SMX_CELL_DATE;
    statistics->integer_count += smx_is_integer(cell);
    statistics->space_count += smx_count_spaces(cell);
    double value;
    if (smx_parse_any_decimal(cell, &value)) {
        statistics->min = fmin(statistics->min, value);
        statistics->max = fmax(statistics->max, value);
    }
}

void smx_fill_table_profile(smx_table_profile *profile)
{
    const smx_record_sample *sample = profile->sample;
    for (size_t j = 0; j < sample->width; j++)
        profile->columns[j] = (smx_column_statistics){.min = INFINITY, .max = -INFINITY};
    for (size_t i = sample->row_count / 2; i < sample->row_count; i++) {
        if (sample->rows[i].field_count != sample->width)
            continue;
        profile->used_width = smx_max(profile->used_width, sample->rows[i].used_width);
        for (smx_field_iterator iterator =
                 smx_iterate_fields(&sample->rows[i].record, sample->separator);
             smx_next_field(&iterator);)
            if (!smx_is_listed_marker(sample->missing_markers, iterator.field.text))
                count_cell(&profile->columns[iterator.column], iterator.field.text);
    }
    for (size_t j = 0; j < sample->width; j++)
        profile->numeric_column_count += smx_is_numeric_column(profile, j);
}

/* A record that is one field short, like R's header, is aligned with the second column. */
smx_row_match smx_match_row(const smx_table_profile *profile, const smx_record *record)
{
    const smx_record_sample *sample = profile->sample;
    const size_t shift = smx_count_fields(record, sample->separator) + 1 == sample->width &&
                         profile->used_width == sample->width;
    smx_row_match result = {.is_increasing = true, .is_evenly_spaced = true};
    double value, previous = -INFINITY, step = 0;
    for (smx_field_iterator iterator = smx_iterate_fields(record, sample->separator);
         smx_next_field(&iterator);) {
        const size_t j = iterator.column + shift;
        result.filled_count += iterator.field.text.length > 0;
        if (smx_is_listed_marker(sample->missing_markers, iterator.field.text))
            continue;
        result.dash_count +=
            smx_is_numeric_column(profile, j) && smx_is_text(iterator.field.text, "-");
        if (!smx_parse_any_decimal(iterator.field.text, &value)) {
            const smx_cell_kind kind = smx_classify_cell(iterator.field.text);
            const bool is_text = kind > SMX_CELL_PLACEHOLDER;
            result.text_count += is_text;
            result.word_count +=
                is_text && smx_is_numeric_column(profile, j) &&
                (kind != SMX_CELL_QUANTITY || profile->columns[j].quantity_count == 0);
        } else if (smx_is_numeric_column(profile, j)) {
            const smx_column_statistics *statistics = &profile->columns[j];
            const double range = statistics->max - statistics->min;
            result.number_count++;
            result.outlier_count +=
                value < statistics->min - 3 * range || value > statistics->max + 3 * range;
            result.year_count +=
                value >= 1800 && value <= 2200 && smx_is_integer(iterator.field.text);
            result.is_increasing &= value > previous;
            step = result.number_count == 2 ? value - previous : step;
            result.is_evenly_spaced &= result.number_count == 1 ||
                                       (value - previous == step && step != 0 && fabs(step) <= 10);
            previous = value;
        }
    }
    return result;
}

/* A copy of the whole row is not counted, as a header may be repeated. */
size_t smx_count_recurring_cells(const smx_table_profile *profile, size_t i)
{
    const smx_record_sample *sample = profile->sample;
    const smx_record *record = &sample->rows[i].record;
    const size_t length = (size_t)(record->end - record->start);
    size_t recurring_count = 0;
    for (size_t j = 0; j < sample->width; j++)
        profile->columns[j].has_recurred = false;
    for (const smx_sampled_row *row = sample->rows + i + 1; row < sample->rows + sample->row_count;
         row++) {
        if (row->record.end == row->record.start + length &&
            memcmp(row->record.start, record->start, length) == 0 && sample->width > 1)
            continue;
        smx_field_iterator fields = smx_iterate_fields(record, sample->separator),
                           other = smx_iterate_fields(&row->record, sample->separator);
        while (smx_next_field(&fields) && smx_next_field(&other) && fields.column < sample->width) {
            if (!smx_are_spans_equal(fields.field.text, other.field.text))
                continue;
            recurring_count += !profile->columns[fields.column].has_recurred;
            profile->columns[fields.column].has_recurred = true;
        }
    }
    return recurring_count;
}
