; Each divergent result or argument is marked, and no other is divergent.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_ps void @sources(
    ptr addrspace(1) inreg %global,
    ptr inreg %generic,
    i32 %lane ; divergent
) {
  %slot = alloca i32, addrspace(5)
  %shared = load i32, ptr addrspace(1) %global
  %own = load i32, ptr addrspace(5) %slot ; divergent
  %maybe.own = load i32, ptr %generic ; divergent
  %ticket = atomicrmw add ptr addrspace(1) %global, i32 1 monotonic ; divergent
  %unknown = call i32 @llvm.amdgcn.not.yet.invented() ; divergent
  %new = frobnicate i32 %shared ; divergent
  %least = tail call i32 @llvm.umin.i32(i32 %shared, i32 4)
  %first = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %lane)
  %one.lane = call i32 @llvm.amdgcn.wave.shuffle.i32(i32 %lane, i32 3)
  %one.value = call i32 @llvm.amdgcn.wave.shuffle.i32(i32 %shared, i32 %lane)
  %any = call i32 @llvm.amdgcn.wave.shuffle.i32(i32 %lane, i32 %lane) ; divergent
  %exec = call i64 @llvm.read_register.i64(metadata !2)
  %v0 = call i32 @llvm.read_register.i32(metadata !3) ; divergent
  %flat = addrspacecast ptr addrspace(5) %slot to ptr
  ret void
}

define amdgpu_kernel void @global_scratch() "target-cpu"="gfx1250" {
  %slot = alloca i32, addrspace(5)
  %flat = addrspacecast ptr addrspace(5) %slot to ptr ; divergent
  ret void
}

define amdgpu_kernel void @assembly() {
entry:
  br label %loop
loop:
  %scalar = call i32 asm "s_mov_b32 $0, 0; %x", "=&s"()
  %both = call { i32, i1 } asm "", "={s4},=v"() ; divergent
  %left = extractvalue { i32, i1 } %both, 0
  %right = extractvalue { i32, i1 } %both, 1 ; divergent
  br i1 %right, label %loop, label %exit
exit:
  %late = extractvalue { i32, i1 } %both, 0 ; divergent
  ret void
}

define amdgpu_kernel void @whole_rows(i32 %n) #0 !reqd_work_group_size !0 {
  %x = call i32 @llvm.amdgcn.workitem.id.x() ; divergent
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %wave = lshr i32 %x, 5
  %half = lshr i32 %x, 4 ; divergent
  %base = and i32 %x, -32
  %mask = shl i32 %n, 5
  %masked = and i32 %mask, %x
  %own.mask = shl i32 %x, 5 ; divergent
  %own.masked = and i32 %x, %own.mask ; divergent
  ret void
}

define amdgpu_kernel void @broken_rows() #0 !reqd_work_group_size !1 {
  %x = call i32 @llvm.amdgcn.workitem.id.x() ; divergent
  %y = call i32 @llvm.amdgcn.workitem.id.y() ; divergent
  %z = call i32 @llvm.amdgcn.workitem.id.z()
  %wave = lshr i32 %x, 5 ; divergent
  ret void
}

define amdgpu_kernel void @wide_waves() #0 "target-features"="+wavefrontsize64" !reqd_work_group_size !0 {
  %x = call i32 @llvm.amdgcn.workitem.id.x() ; divergent
  %wave = lshr i32 %x, 5 ; divergent
  ret void
}

define void @one_lane(i32 %argument) "amdgpu-flat-work-group-size"="1,1" {
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  ret void
}

attributes #0 = { "target-cpu"="gfx1100" }
!0 = !{i32 96, i32 2, i32 1}
!1 = !{i32 48, i32 2, i32 2}
!2 = !{!"exec"}
!3 = !{!"v0"}
