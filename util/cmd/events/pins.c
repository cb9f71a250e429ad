/*
 * The pinned revisions. To move one, download for each CPU with --revision, and take the checksum
 * from the error. Arm's telemetry comes from a third party's mirror.
 */
#include "cmd/events/pins.h"

/* clang-format off */

const struct repository_pin intel_pin = {
	"intel/perfmon", "6dadedf3aa483393943e044ba5ec88a4507cd040", "",
};
const struct repository_pin arm_data_pin = {
	"ARM-software/data", "6aeb4c89a62b3b811744d3192f4831a4bb735f85", "/pmu",
};
const struct repository_pin arm_telemetry_pin = {
	"xinydev/telemetry-solution", "917257c776b40f04c1ea4cb25871b518eb1ed6a4",
	"/tools/topdown_tool/topdown_tool/cpu_probe/metrics",
};
const struct repository_pin perfspect_pin = {
	"intel/PerfSpect", "c399daa6cc9e595b1afe23745133c0aac76f314a",
	"/cmd/metrics/resources/legacy",
};
const struct repository_pin aperf_pin = {
	"aws/aperf", "9ce1b360cf6e045e4a0a1a701b62fac042f2d316", "/src/pmu_configs",
};

const struct arm_files arm_files[] = {
	{ 0xd0c, { "neoverse_n1_r4p1" } },
	{ 0xd49, { "neoverse_n2_r0p2", "neoverse_n2_r0p3" } },
	{ 0xd8e, { "neoverse_n3_r0p0" } },
	{ 0xd40, { "neoverse_v1_r1p2" } },
	{ 0xd4f, { "neoverse_v2_r0p0" } },
	{ 0xd83, { "neoverse_v3_r0p0" } },
	{ 0xd84, { "neoverse_v3_r0p0" } },
	{ 0xd8a, { "arm_c1_nano_r0p0" } },
	{ 0xd90, { "arm_c1_premium_r0p0" } },
	{ 0xd8b, { "arm_c1_pro_r0p0", "arm_c1_pro_r1p1", "arm_c1_pro_r1p2" } },
	{ 0xd8c, { "arm_c1_ultra_r0p0" } },
	{ 0xd02, .pmu = "cortex-a34" },
	{ 0xd04, .pmu = "cortex-a35" },
	{ 0xd46, .pmu = "cortex-a510" },
	{ 0xd80, .pmu = "cortex-a520" },
	{ 0xd03, .pmu = "cortex-a53" },
	{ 0xd05, .pmu = "cortex-a55" },
	{ 0xd07, .pmu = "cortex-a57" },
	{ 0xd06, .pmu = "cortex-a65" },
	{ 0xd43, .pmu = "cortex-a65ae" },
	{ 0xd47, .pmu = "cortex-a710" },
	{ 0xd4d, .pmu = "cortex-a715" },
	{ 0xd08, .pmu = "cortex-a72" },
	{ 0xd81, .pmu = "cortex-a720" },
	{ 0xd09, .pmu = "cortex-a73" },
	{ 0xd0a, .pmu = "cortex-a75" },
	{ 0xd0b, .pmu = "cortex-a76" },
	{ 0xd0e, .pmu = "cortex-a76ae" },
	{ 0xd0d, .pmu = "cortex-a77" },
	{ 0xd41, .pmu = "cortex-a78" },
	{ 0xd4b, .pmu = "cortex-a78c" },
	{ 0xd44, .pmu = "cortex-x1" },
	{ 0xd4c, .pmu = "cortex-x1c" },
	{ 0xd48, .pmu = "cortex-x2" },
	{ 0xd4e, .pmu = "cortex-x3" },
	{ 0xd82, .pmu = "cortex-x4" },
	{ 0xd4a, .pmu = "neoverse-e1" },
	{ 0 },
};

const char *const pinned_checksums[] = {
	"0f161c775486bc4fd1a3181b43165159757e749f32efc0126f42ca9891e3cba4", /* SLM */
	"770e2eba9913dfe50b647a1acfa0b84f863618b63c2acb23438c154e60338751", /* GLM */
	"9defcc8ef50f847c9f0466b14786dc858890edf167aeaf9d35537c035246e390", /* SNB */
	"eedc1b0f34dbc756fbbf26a3b3fc61bdee4aebd65a274b43d676d5232ffe04be", /* JKT */
	"e407a192dc2151a5a62d248d302ff07dda966615d5c33c4ded4c0ba87f482bef", /* IVB */
	"ff8e0c4757aeccaad8b56e35f7c459936abfbb26767d2fef45f6f87b4f0adef4", /* IVT */
	"b05d7096e2e1d80a408e4bc356645cc9ce1a8276cf3c9f8dac08a21ba7cbf9e8", /* HSW */
	"19ff70335508d41c4ff3d111138985369fa33f797cca552975ea803472c89cbc", /* HSX */
	"40f8f2c6b613cae30e6a9d38dbfdadc25d508b0fbf2b7a2b468e1bc32680a11c", /* BDW */
	"f8eb8e1d826741cb74407230cf385a82c2d39f1bd3dd7c8d93b4eaa0a06a4e9e", /* BDX */
	"a3c1c4cb15d2ace4d880cc42995586a824f6479ccf4ded348955455ba4b5b82a", /* BDW-DE */
	"248280ba1c4a1516f34efbdeb8dd614b315ac986c2c2515c3e6ad25080e946c8", /* SKL */
	"0392384089290603f3fab811f97bf14b55d644d46f94f6f9590b38edf68bc051", /* KNL */
	"187da9bff2a90ba202e56af260dbd1863200e47f0edd45eab8612a4a97c914f9", /* SKX */
	"3c0c772f3de064cbf433cde033728527c904c6fcc681b460899ec2bc6409066a", /* CLX */
	"441392616378d7adffdeaa898d18cda33e211fef1afd89105eaaada8feee3da4", /* GLP */
	"52baa2fef7cd6fe297bba990376e541c9f6c1f52ebd922d95a948d069d3e5b24", /* ICL */
	"097711a2fb498e54f7b59b54582336c1f06e380e540f2831f139807bc32601f6", /* RKL */
	"73d4586fe4aba089ac2f3701eff90753f9d9bd6158611b61af9fc23416caacd8", /* SNR */
	"7a10c1e5d19c9ab66e99537c11c20263963e2f0ce01a1b49de352613fb3307e7", /* TGL */
	"ec386fdb97548f6520bf2a3ad383aac3809be7154c6fecac84f27fc33654b0fd", /* SPR */
	"3cda22ae3c205b70bbed8299f8e46ab2feb7692091330ee72cdc75a09f66713f", /* EMR */
	"aa859d880df2448347522313d0d18fcf16565be53aa3e262510bba31fe0e38a7", /* ICX */
	"69c900b72adeddce40e3470feab3b5ed60757def8a23112dfdccda74170236ac", /* EHL */
	"c8cea9cc85fc6e8fc845376c02e89ac17d7a17e1bff6149db077f39c2d78446f", /* ADL */
	"5ff695e08da781ecd601d3c778a1c5f99dadd5020334d6c070d135a0b3e0fd4c", /* ADL */
	"36deb4c8cf8ab3d05c24a2be8f7a88436188dcf2c9dbd750d54c58b9ea80de03", /* MTL */
	"f758e7e0787c766431a212af9427920a3059935908ef4a2a1d3d1f4507a4b602", /* GNR */
	"1f4e727b91c04fbb4b70b8a64045dfbef77d135db380045d8c788e385ae4fe59", /* SRF */
	"860928f5f0e120cbf813de370db3bc4bc33baa647587b9e65f0cd3c67f24678f", /* GRR */
	"baff98b5abddd789c1c4046b50bfac59f53f6d6ea54ffa93695a2ed14d85c8e3", /* LNL */
	"7888f7bfbaeac9ed7bedf1c2f092e4fd79e279312f25db24ebf315ff55a14c98", /* ARL */
	"5dfe08d32e9ee0ab4790920974155e89a9bc1d5dce6d1c27fc5b08085bf38313", /* ARL */
	"feba84b52260e149a263f9c85798d1f741ff9b8ddc095ccd61b93f456d661b9f", /* PTL */
	"47ca26c659c63387ec2f769e589ba275c113c1535021ad2f723047e07747c69d", /* CWF */
	"596205448759d698a7e7e5ca379bd18ef10069bf422ae7a2742b85ec5bb152f8", /* NVL */
	"731cae0180f49e57d02289cb0682768890449361b14209b08721a48e069f62fa", /* neoverse_n1 */
	"6014646bbef7c477b8ede9fb4b9b1c6cfd31720495dff79a01e9b9e4fe48a609", /* neoverse_n2 */
	"d72af8694499888135f345a77d24ba8438facdaf1d5c4aae5bf3ea7005da9f0c", /* neoverse_n3 */
	"b5a149dab4c44af905f9be008b00e14c4d6d880c7c70d905deb211818b9bc8d7", /* neoverse_v1 */
	"efc40d85a68af6f7a8613485fd0004d7d4b1d1522ff3791020e9759fe1a092c9", /* neoverse_v2 */
	"bb081b731644d77714e8061ce01b91325f4b2a0eb9fcb5406efc4d36b44529f2", /* neoverse_v3 */
	"498eb57423b7c6ece9e3efb8d006063a9f9caf3ca1161f4d63bcc0234f7cdc14", /* c1_nano */
	"36ec3f86d3783f8934f9207e8e580b43d9950aabf3f0f383a750f3cd07aaaa98", /* c1_premium */
	"30f23948a2c869bb2372432c22dd616a9c623b68792ac72d62f10104cf226360", /* c1_pro */
	"46d7636304e17265c84192b38c5e14d6faf309b3543a9ef1e718a8e2d307e22b", /* c1_ultra */
	"dbae4403bad93288c25bd74564ecf729188ffb05b155037d45ecda6ff8394b1c", /* cortex-a34 */
	"2ad9e95fa7fd9e7d2b15c7e5d581c2ffe9eeb4a359ea499879a2c4a9bbba9201", /* cortex-a35 */
	"07ed83bbb952fc48fd85e3fcdc16efca2527d2c620578a1051290bdf7aee1c25", /* cortex-a510 */
	"2fb48246882187dbc8afd4598557996825f20488a2f6190b77f177cbfb73568f", /* cortex-a520 */
	"b07f94e3e5e0e931a62f9e1243d67225d442a10640d144d60898147ee71e22c2", /* cortex-a53 */
	"5e3990f8bcf53bf51a1d9397547c71e2df7997635384684547c7b6e379c5c37e", /* cortex-a55 */
	"5e5a71068a4b216b9a19e97cd9b6442283bc2fa8d3a5c03152aa565c2ebd5857", /* cortex-a57 */
	"195d01f79c039a9bada06bfd2114f76b4bae550de3077ca4cf818d3d71a387ed", /* cortex-a65 */
	"72bacb6604c1b4a6e8a1ee87a979fdb74419631c4f91ea0f5d38a5c3a1dcdff0", /* cortex-a65ae */
	"43c5432dc977eb10f9fe9ab0782bc3ad8f29e98a190c2011f909d26543297f81", /* cortex-a710 */
	"3abf9144df03208744620060b269be42891c1e6ee2ed39ead2fa909142203bb7", /* cortex-a715 */
	"0a3ee347031910146678c1f457a1395cba925fa71373a79988093d391b41faef", /* cortex-a72 */
	"1c86e106732f11c5cb52e610cc1bc1ea55f4947d3a55c3dfcdf71043f9159a29", /* cortex-a720 */
	"b0d3281029db7d729ca5cdb0f463961f4d62aedb9c6980f830fc3065da2f59e7", /* cortex-a73 */
	"5dcc3dd87d391745e0614845bd4db385f5cbd0fbe4eaf9512adaac1e7e2dc8b7", /* cortex-a75 */
	"01ad053d7cdbcb27cc944dd2a2963e0975907f9592b769a7d24413787d6190b6", /* cortex-a76 */
	"6baecf6625e558c65b7b3920efb33fa6d73f90756ef40727b590ecb930d686eb", /* cortex-a76ae */
	"dda992db11c2b805b7b947f4a8751e121ade89673a7d815887e8e9a273d0a2f4", /* cortex-a77 */
	"05361955054d52a200bc1cb1259dfc57c52604782a55da050f377377163127dc", /* cortex-a78 */
	"9e50ed99bc201ba14b442db05e0c2635179eb1816d7ce72b64005de7aba261d2", /* cortex-a78c */
	"5323394b801618d505efd0941edbf70b62c95a06910a3bdd414310b9c1d2ac5c", /* cortex-x1 */
	"310b5fb3ac4ecd039539a520b78700617d04cb00f12807b3a16f07981f4f9822", /* cortex-x1c */
	"0d9f007c1f72049929d3399354f00c72552ae0b63acb0977c08e7ee2a782fc4a", /* cortex-x2 */
	"61563a0fbad6587b4bd73c771835f2faa542307a9745db4b3d3577607ec993cc", /* cortex-x3 */
	"9fe191e00ac4577e0af020c5a2138db44a628ad2cb106c0e46043fc4f2841db0", /* cortex-x4 */
	"447a9b182011cce02df126e812be190d5d3f65e1f682a704402b16a97f599d2c", /* neoverse-e1 */
	"81e82681a03a7e973ab783c4b4d5138ceee35259c59e09a4831595b0d603d54f", /* genoa */
	"4f099db26f158f31a7491253726fb8aca4894a1c723df86e86e2de2a62e21d4b", /* bergamo */
	"593cdfa0dd7ebeeaeaf11a92400f04fe1e2547ba450f3648d9b58d14dc772f63", /* turin */
	"a0841dc6e53d693b8ae872096479dd22ea0f718cd920bd51cb5d91172dd64b23", /* naples */
	"7d936ec9f9f81f4ace69780740ef5e611476d246d86bc0c743b988a67c3136f2", /* rome */
	"ace4171025947991f6b411c04e04c4d1376011d5e898350a27e448489ba2949b", /* milan */
	NULL,
};
