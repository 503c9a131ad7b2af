#include "platforms/grammar.h"

#include <string.h>

#define PART_RULE(tag, kind)                                               \
    {                                                                      \
        "part:" tag, "name", "like summary origin source", "figures", kind \
    }
#define BELOW_A_ROOT "pcie-switch gpu nic disk"

static const struct rule rules[] = {
    {"platform", "", "name summary format extends",
     "platform include param parts set node nodes fabric halls degrade exact calibration software", NO_FIGURES},
    {"include", "file", "", "", NO_FIGURES},
    {"param", "name", "default help choices scripts", "", NO_FIGURES},
    {"when", "param", "is is_not", "", NO_FIGURES},

    {"parts", "", "origin source",
     "part:link part:gpu part:cpu part:nic part:switch part:disk part:server part:library", NO_FIGURES},
    PART_RULE("link", PART_LINK),
    PART_RULE("gpu", PART_GPU),
    PART_RULE("cpu", PART_CPU),
    PART_RULE("nic", PART_NIC),
    PART_RULE("switch", PART_SWITCH),
    PART_RULE("disk", PART_DISK),
    PART_RULE("server", PART_SERVER),
    PART_RULE("library", PART_LIBRARY),
    {"figures", "", "origin source", "", ANY_FIGURES},
    {"set", "part", "origin source", "", ANY_FIGURES},

    {"node", "name", "server like without", "cpu nvswitch nvlink-mesh wire", NO_FIGURES},
    {"cpu", "part", "count", BELOW_A_ROOT, NO_FIGURES},
    {"pcie-switch", "part", "count total link width lanes", BELOW_A_ROOT, NO_FIGURES},
    {"gpu", "part", "count total link width lanes index", "", NO_FIGURES},
    {"nic", "part", "count total link width lanes fabric label", "", NO_FIGURES},
    {"disk", "part", "count total link width", "", NO_FIGURES},
    {"nvswitch", "", "part link lanes nodes", "", NO_FIGURES},
    {"nvlink-mesh", "", "link gpus", "", NO_FIGURES},
    {"wire", "from to link", "width lanes", "", NO_FIGURES},

    {"nodes", "type count", "grows client", "", NO_FIGURES},
    {"fabric", "name link topology", "switch library routing oversubscription planes dims cables group_switches repeat",
     "switch cable", NO_FIGURES},
    {"switch", "name", "part", "", NO_FIGURES},
    {"cable", "from to", "count link", "", NO_FIGURES},
    {"halls", "count", "distance oversubscription bandwidth", "", NO_FIGURES},
    {"degrade", "link to", "", "", NO_FIGURES},

    {"exact", "", "", "", NO_FIGURES},
    {"calibration", "", "parts revision one_process iterations", "source measured rival", NO_FIGURES},
    {"rival", "", "", "set", NO_FIGURES},
    {"source", "file tool rows median_error worst_error", "fingerprints", "", NO_FIGURES},
    {"measured", "op family nodes ranks_per_node smallest largest scatter rows", "", "", NO_FIGURES},

    {"software", "scenario", "parts checksum", "for default runs seen source", NO_FIGURES},
    {"for", "name value", "", "", NO_FIGURES},
    {"default", "name value", "source", "", NO_FIGURES},
    {"runs", "metric rows sizes scatter transfers", "", "", NO_FIGURES},
    {"seen", "name values", "", "", NO_FIGURES},
};

const struct rule *rule_find(const char *id)
{
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        if (g_str_equal(rules[i].id, id))
            return &rules[i];
    return NULL;
}

static const char *tag_of(const char *id) { return strchr(id, ':') ? strchr(id, ':') + 1 : id; }
const char *rule_tag(const struct rule *rule) { return tag_of(rule->id); }

static void add_name(GPtrArray *names, const char *name)
{
    if (!g_ptr_array_find(names, g_intern_string(name), NULL))
        g_ptr_array_add(names, (char *)g_intern_string(name));
}

static GPtrArray *add_words(GPtrArray *names, const char *words)
{
    g_auto(GStrv) list = g_strsplit(words, " ", -1);
    for (char **word = list; *word; word++)
        add_name(names, *word);
    return names;
}

static bool has_word(const char *words, const char *word)
{
    size_t length = strlen(word);
    for (const char *at = strstr(words, word); at; at = strstr(at + 1, word))
        if ((at == words || at[-1] == ' ') && (at[length] == ' ' || !at[length]))
            return true;
    return false;
}

const struct rule *rule_for_child(const struct rule *parent, const char *tag, GError **error)
{
    if (*parent->children && g_str_equal(tag, "when"))
        return rule_find("when");
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        if (g_str_equal(rule_tag(&rules[i]), tag) && has_word(parent->children, rules[i].id))
            return &rules[i];
    g_autoptr(GPtrArray) children = add_words(g_ptr_array_new(), parent->children);
    for (guint i = 0; i < children->len; i++)
        children->pdata[i] = (char *)tag_of(children->pdata[i]);
    error_unknown(error, "element", tag, children);
    g_prefix_error(error, "in <%s>: ", rule_tag(parent));
    return NULL;
}

static bool has_figures_of(const struct rule *rule, int kind)
{
    return rule->figures == kind || rule->figures == ANY_FIGURES;
}

static GPtrArray *attributes_of(const struct rule *rule)
{
    GPtrArray *names = add_words(add_words(g_ptr_array_new(), rule->required), rule->optional);
    for (int kind = 0; kind < PART_KINDS; kind++)
        for (const struct field *field = part_fields(kind); has_figures_of(rule, kind) && field->name; field++)
            add_name(names, field->name);
    return names;
}

bool rule_check_attribute(const struct rule *rule, const char *name, GError **error)
{
    /* Figures are checked against their part, when it is known. */
    if (rule->figures != NO_FIGURES || has_word(rule->required, name) || has_word(rule->optional, name))
        return true;
    g_autoptr(GPtrArray) known = attributes_of(rule);
    error_unknown(error, "attribute", name, known);
    g_prefix_error(error, "in <%s>: ", rule_tag(rule));
    return false;
}

/* A <when> takes the children of the element that it stands in, so each such element has a type for its own. */
static void append_type(GString *schema, const struct rule *rule, bool as_condition)
{
    g_autofree char *type = g_strdelimit(g_strdup(rule->id), ":", '.');
    g_string_append_printf(schema, "  <xs:complexType name=\"%s%s\">\n", as_condition ? "when." : "", type);
    if (*rule->children) {
        g_string_append(schema, "    <xs:choice minOccurs=\"0\" maxOccurs=\"unbounded\">\n");
        g_autoptr(GPtrArray) children = add_words(g_ptr_array_new(), rule->children);
        for (guint i = 0; i < children->len; i++) {
            g_autofree char *child = g_strdelimit(g_strdup(children->pdata[i]), ":", '.');
            g_string_append_printf(schema, "      <xs:element name=\"%s\" type=\"%s\"/>\n", tag_of(children->pdata[i]),
                                   child);
        }
        g_string_append_printf(schema, "      <xs:element name=\"when\" type=\"when.%s\"/>\n    </xs:choice>\n", type);
    }
    const struct rule *own = as_condition ? rule_find("when") : rule;
    g_autoptr(GPtrArray) attributes = attributes_of(own);
    for (guint i = 0; i < attributes->len; i++)
        g_string_append_printf(schema, "    <xs:attribute name=\"%s\" type=\"xs:string\"%s/>\n",
                               (char *)attributes->pdata[i],
                               has_word(own->required, attributes->pdata[i]) ? " use=\"required\"" : "");
    g_string_append(schema, "  </xs:complexType>\n");
}

char *grammar_schema(void)
{
    GString *schema = g_string_new("<xs:schema xmlns:xs=\"http://www.w3.org/2001/XMLSchema\">\n"
                                   "  <xs:element name=\"platform\" type=\"platform\"/>\n");
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        append_type(schema, &rules[i], false);
        if (*rules[i].children)
            append_type(schema, &rules[i], true);
    }
    g_string_append(schema, "</xs:schema>\n");
    return g_string_free(schema, FALSE);
}
