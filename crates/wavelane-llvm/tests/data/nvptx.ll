; Each divergent result or argument is marked, and no other is divergent.
target triple = "nvptx64-nvidia-cuda"

%pair = type { i32, i32 }

define { i32, i32 } @annotated(ptr addrspace(1) %"the input", i32, ...) {
  %2 = call i32 @llvm.nvvm.read.ptx.sreg.tid.x() ; divergent
  call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %4 = add i32 %3, %0
    #dbg_value(i32 %2, !1, !DIExpression(), !2)
  %pair = call i32 @llvm.nvvm.vote.ballot.sync(i32 %2, i1 true) ; divergent
  %plain = load %pair, ptr addrspace(1) %"the input"
  %member = extractvalue %pair %plain, 0
  %atomic = load atomic i32, ptr addrspace(1) %"the input" acquire, align 4 ; divergent
  call void @llvm.nvvm.barrier0() br label %5 /* on one line */ 5: ret { i32, i32 } zeroinitializer
}

define void @device_function(
    i32 inreg %argument ; divergent
) {
  ret void
}

!nvvm.annotations = !{!0}
!0 = !{ptr @annotated, !"kernel", i32 1}
