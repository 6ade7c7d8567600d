package kernel

import "testing"

// The other tests run the widest forms that the processor has.
func TestTheAVX2Forms(t *testing.T) {
	if !hasAVX2 {
		t.Skip("the processor has no AVX2")
	}
	useAVX2()
	defer useAVX512()
	TestUnpackingUndoesPackingAtEveryWidth(t)
	TestVectorKernelsAgreeWithPortableOnes(t)
}
