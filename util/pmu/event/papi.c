/* Resolves PAPI presets, such as PAPI_TOT_CYC, to native or generic events. */
#include "pmu/event/papi.h"

#include "base/str.h"
#include "pmu/event/generic.h"
#include "pmu/event/native.h"
#include "pmu/event/provider.h"

const struct papi_preset papi_presets[] = {
	{ "PAPI_BR_CN", "conditional branches", NULL },
	{ "PAPI_BR_INS", "branches of every kind", "branches" },
	{ "PAPI_BR_MSP", "mispredicted branches", "branch-misses" },
	{ "PAPI_BR_NTK", "conditional branches that fell through", NULL },
	{ "PAPI_BR_PRC", "branches that were predicted correctly", NULL },
	{ "PAPI_BR_TKN", "branches that were taken", NULL },
	{ "PAPI_BR_UCN", "unconditional branches", NULL },
	{ "PAPI_CA_CLN", "requests to own a clean cache line", NULL },
	{ "PAPI_CA_INV", "requests to invalidate a cache line", NULL },
	{ "PAPI_CA_ITV", "requests that another core's cache answers", NULL },
	{ "PAPI_CA_SHR", "requests to own a shared cache line", NULL },
	{ "PAPI_CA_SNP", "snoop requests", NULL },
	{ "PAPI_DP_OPS", "double-precision operations", NULL },
	{ "PAPI_FAD_INS", "floating-point additions", NULL },
	{ "PAPI_FDV_INS", "floating-point divisions", NULL },
	{ "PAPI_FMA_INS", "fused multiply-adds", NULL },
	{ "PAPI_FML_INS", "floating-point multiplications", NULL },
	{ "PAPI_FPU_IDL", "cycles with no floating-point work", NULL },
	{ "PAPI_FP_INS", "floating-point instructions", NULL },
	{ "PAPI_FP_OPS", "floating-point operations", NULL },
	{ "PAPI_FSQ_INS", "floating-point square roots", NULL },
	{ "PAPI_FUL_CCY", "cycles that complete at full width", NULL },
	{ "PAPI_FUL_ICY", "cycles that issue at full width", NULL },
	{ "PAPI_FXU_IDL", "cycles with no integer work", NULL },
	{ "PAPI_HW_INT", "interrupts from hardware", NULL },
	{ "PAPI_INT_INS", "integer instructions", NULL },
	{ "PAPI_L1_DCA", "L1 accesses for data", NULL },
	{ "PAPI_L1_DCH", "L1 hits for data", NULL },
	{ "PAPI_L1_DCM", "L1 misses for data", NULL },
	{ "PAPI_L1_DCR", "L1 reads for data", NULL },
	{ "PAPI_L1_DCW", "L1 writes for data", NULL },
	{ "PAPI_L1_ICA", "L1 accesses for instructions", NULL },
	{ "PAPI_L1_ICH", "L1 hits for instructions", NULL },
	{ "PAPI_L1_ICM", "L1 misses for instructions", "L1-icache-load-misses" },
	{ "PAPI_L1_ICR", "L1 reads for instructions", NULL },
	{ "PAPI_L1_LDM", "loads that miss L1", "L1-dcache-load-misses" },
	{ "PAPI_L1_STM", "stores that miss L1", NULL },
	{ "PAPI_L1_TCA", "L1 accesses of every kind", NULL },
	{ "PAPI_L1_TCH", "L1 hits of every kind", NULL },
	{ "PAPI_L1_TCM", "L1 misses of every kind", NULL },
	{ "PAPI_L2_DCA", "L2 accesses for data", NULL },
	{ "PAPI_L2_DCH", "L2 hits for data", NULL },
	{ "PAPI_L2_DCM", "L2 misses for data", NULL },
	{ "PAPI_L2_DCR", "L2 reads for data", NULL },
	{ "PAPI_L2_DCW", "L2 writes for data", NULL },
	{ "PAPI_L2_ICA", "L2 accesses for instructions", NULL },
	{ "PAPI_L2_ICH", "L2 hits for instructions", NULL },
	{ "PAPI_L2_ICM", "L2 misses for instructions", NULL },
	{ "PAPI_L2_ICR", "L2 reads for instructions", NULL },
	{ "PAPI_L2_LDM", "loads that miss L2", NULL },
	{ "PAPI_L2_STM", "stores that miss L2", NULL },
	{ "PAPI_L2_TCA", "L2 accesses of every kind", NULL },
	{ "PAPI_L2_TCH", "L2 hits of every kind", NULL },
	{ "PAPI_L2_TCM", "L2 misses of every kind", NULL },
	{ "PAPI_L2_TCR", "L2 reads of every kind", NULL },
	{ "PAPI_L2_TCW", "L2 writes of every kind", NULL },
	{ "PAPI_L3_DCA", "L3 accesses for data", NULL },
	{ "PAPI_L3_DCM", "L3 misses for data", NULL },
	{ "PAPI_L3_DCR", "L3 reads for data", NULL },
	{ "PAPI_L3_DCW", "L3 writes for data", NULL },
	{ "PAPI_L3_ICA", "L3 accesses for instructions", NULL },
	{ "PAPI_L3_ICH", "L3 hits for instructions", NULL },
	{ "PAPI_L3_ICM", "L3 misses for instructions", NULL },
	{ "PAPI_L3_ICR", "L3 reads for instructions", NULL },
	{ "PAPI_L3_LDM", "loads that miss L3", NULL },
	{ "PAPI_L3_TCA", "L3 accesses of every kind", NULL },
	{ "PAPI_L3_TCM", "L3 misses of every kind", NULL },
	{ "PAPI_L3_TCR", "L3 reads of every kind", NULL },
	{ "PAPI_L3_TCW", "L3 writes of every kind", NULL },
	{ "PAPI_LD_INS", "loads", NULL },
	{ "PAPI_LST_INS", "loads and stores", NULL },
	{ "PAPI_MEM_WCY", "cycles stalled on stores", NULL },
	{ "PAPI_PRF_DM", "data prefetches that miss the cache", NULL },
	{ "PAPI_REF_CYC", "cycles at a fixed reference frequency", "ref-cycles" },
	{ "PAPI_RES_STL", "cycles stalled for want of any resource", NULL },
	{ "PAPI_SP_OPS", "single-precision operations", NULL },
	{ "PAPI_SR_INS", "stores", NULL },
	{ "PAPI_STL_CCY", "cycles that complete nothing", NULL },
	{ "PAPI_STL_ICY", "cycles that issue nothing", NULL },
	{ "PAPI_TLB_DM", "data TLB misses", NULL },
	{ "PAPI_TLB_IM", "instruction TLB misses", "iTLB-load-misses" },
	{ "PAPI_TLB_TL", "TLB misses, for data and instructions", NULL },
	{ "PAPI_TOT_CYC", "core clock cycles", "cycles" },
	{ "PAPI_TOT_IIS", "instructions issued, wrong paths included", NULL },
	{ "PAPI_TOT_INS", "instructions completed", "instructions" },
	{ "PAPI_VEC_INS", "vector instructions", NULL },
	{ 0 },
};

static const struct papi_preset *papi_preset_named(const char *name)
{
	for (const struct papi_preset *preset = papi_presets; preset->name; preset++)
		if (str_equal_nocase(preset->name, name))
			return preset;
	return NULL;
}

const char *papi_formula_on(const struct cpu_model *model, const struct papi_preset *preset)
{
	for (const struct model_preset *own = model ? model->presets : NULL; own && own->name;
	     own++)
		if (str_equal(own->name, preset->name))
			return own->formula;
	return NULL;
}

static bool add_formula(const struct cpu_model *model, const char *formula,
			struct resolution *resolution, struct error *err)
{
	SCOPED(strings) words = { 0 };

	str_split(formula, " ", resolution->arena, &words);
	for (size_t i = 0; i < words.len; i += 2) {
		struct native_encoding encoding;

		if (!native_encode_operand(model, words.at[i], &encoding, err))
			return false;
		resolution_add(resolution, PERF_TYPE_RAW, encoding.code.config);
		vector_last(&resolution->events)->attr.config1 = encoding.code.config1;
		vector_last(&resolution->events)->flags = encoding.flags;
		vector_last(&resolution->events)->counters = encoding.counters;
		if (i && str_equal(words.at[i - 1], "-"))
			vector_last(&resolution->events)->sign = -1;
	}
	return true;
}

static void preset_error(const struct papi_preset *preset, struct host *host, struct error *err)
{
	SCOPED(strbuf) models = { 0 };

	host_models_for_each(model, host)
		if (papi_formula_on(model, preset))
			strbuf_add_item(&models, ", ", model->name);
	error_set(err, 0, "%s (%s) has no definition for this CPU", preset->name,
		  preset->description);
	error_hint(err, "these have one: %s (see --model)", strbuf_text(&models));
	error_hint(err, "'pmt list' shows this CPU's events");
}

static enum lookup resolve_papi(const struct event_spec *spec, struct host *host,
				struct resolution *resolution, struct error *err)
{
	const struct papi_preset *preset = papi_preset_named(spec->name.text);

	if (!preset)
		return LOOKUP_UNKNOWN;

	const struct cpu_model *model = host_model(host);
	const char *formula = papi_formula_on(model, preset);

	/* --simulate uses only the name, so any encoding will do. */
	if (resolution->simulated && !preset->generic) {
		resolution_add(resolution, PERF_TYPE_RAW, 0);
		return LOOKUP_FOUND;
	}
	if (formula && !resolution->simulated)
		return add_formula(model, formula, resolution, err) ? LOOKUP_FOUND : LOOKUP_FAILED;
	if (!preset->generic) {
		preset_error(preset, host, err);
		return LOOKUP_FAILED;
	}

	const struct generic_event *generic = generic_event_named(preset->generic);

	resolution_add(resolution, generic->type, generic->config);
	resolution->meaning = generic->name;
	return LOOKUP_FOUND;
}

static void suggest_papi(struct host *host, struct suggestions *suggestions)
{
	for (const struct papi_preset *preset = papi_presets; preset->name; preset++)
		if (preset->generic || papi_formula_on(host_model(host), preset))
			suggestions_consider(suggestions, preset->name);
}

const struct name_provider papi_provider = { .resolve = resolve_papi, .suggest = suggest_papi };
